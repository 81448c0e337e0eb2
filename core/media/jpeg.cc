#include "core/media/jpeg.h"

#include <opencv2/imgproc.hpp>

#include <array>
#include <cstdio>  // jpeglib.h needs FILE.
#include <cstdlib>
#include <span>

#include <jpeglib.h>

#include <jerror.h>

#include "core/base/error.h"
#include "core/base/give_way.h"
#include "core/media/exif.h"

namespace mien {
namespace {

[[noreturn]] void ThrowJpegError(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF) throw Error("the JPEG is cut short");
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  throw Error("the JPEG is damaged: {}", message.data());
}

// libjpeg only warns of lost pixels. Its other warnings are quirks of real cameras.
void ThrowIfPixelsLost(j_common_ptr jpeg, int /*level*/) {
  switch (jpeg->err->msg_code) {
    case JWRN_JPEG_EOF:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC: ThrowJpegError(jpeg);
    default: break;
  }
}

// Each scan of a progressive JPEG costs a pass over the picture, and a few bytes can ask for one.
void WatchProgress(j_common_ptr jpeg) {
  constexpr int kMaxScans = 100;
  GiveWay();
  if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > kMaxScans) {
    throw LimitError("the JPEG has more than {} scans", kMaxScans);
  }
}

template <typename Codec>
struct Jpeg : Codec {
  Jpeg() : Codec() {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = ThrowJpegError;
    errors.emit_message = ThrowIfPixelsLost;
  }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;
  ~Jpeg() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Codec*>(this))); }

  jpeg_error_mgr errors{};
};

// Keeps the first EXIF orientation in `client_data`. Were libjpeg to save these markers, a file of
// nothing else would take many times its size.
boolean ReadOrientation(j_decompress_ptr jpeg) {
  constexpr std::string_view kName("Exif\0\0", 6);
  const uint8_t* start = jpeg->src->next_input_byte;
  const size_t size = jpeg->src->bytes_in_buffer < 2 ? 2 : std::max(2, 256 * start[0] + start[1]);
  if (size > jpeg->src->bytes_in_buffer) throw Error("the JPEG is cut short");
  const std::string_view data(reinterpret_cast<const char*>(start) + 2, size - 2);
  auto& orientation = *static_cast<std::optional<Orientation>*>(jpeg->client_data);
  if (!orientation && data.starts_with(kName))
    orientation = ExifTags::Read(data.substr(kName.size())).orientation;
  jpeg->src->skip_input_data(jpeg, static_cast<long>(size));
  return TRUE;
}

// JPEG stores inks inverted, so each colour is its channel times the fourth.
cv::Mat FromCmyk(const cv::Mat& cmyk, bool colour) {
  cv::Mat black;
  cv::extractChannel(cmyk, black, 3);
  if (colour) cv::cvtColor(black, black, cv::COLOR_GRAY2BGR);
  cv::Mat picture;
  cv::cvtColor(cmyk, picture, colour ? cv::COLOR_RGBA2BGR : cv::COLOR_RGBA2GRAY);
  cv::multiply(picture, black, picture, 1.0 / 255);
  return picture;
}

// libjpeg can leave out the finest detail of each 8x8 block.
int ReductionFor(float least_face_pixels) {
  constexpr float kPixelsThatAFaceNeeds = 100;
  for (const int reduction : {8, 4, 2}) {
    if (least_face_pixels >= kPixelsThatAFaceNeeds * static_cast<float>(reduction))
      return reduction;
  }
  return 1;
}

int64_t WorkingBytes(jpeg_decompress_struct& jpeg, int reduction) {
  int64_t bytes = 0;
  if (jpeg.out_color_space == JCS_CMYK)
    bytes += int64_t{5} * jpeg.image_width * jpeg.image_height / reduction / reduction;
  // Every coefficient is kept until the last scan, however coarse the result.
  if (jpeg_has_multiple_scans(&jpeg) == FALSE) return bytes;
  for (const jpeg_component_info& part : std::span(jpeg.comp_info, jpeg.num_components))
    bytes += int64_t{sizeof(JBLOCK)} * part.width_in_blocks * part.height_in_blocks;
  return bytes;
}

}  // namespace

StoredPicture DecodeJpeg(std::string_view bytes, const DecodeOptions& options,
                         std::optional<int> min_face_pixels) {
  Jpeg<jpeg_decompress_struct> jpeg;
  jpeg_create_decompress(&jpeg);
  jpeg_progress_mgr progress{.progress_monitor = WatchProgress};
  jpeg.progress = &progress;
  jpeg_mem_src(&jpeg, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  std::optional<Orientation> orientation;
  jpeg.client_data = &orientation;
  jpeg_set_marker_processor(&jpeg, JPEG_APP0 + 1, ReadOrientation);
  jpeg_read_header(&jpeg, TRUE);
  const cv::Size size(static_cast<int>(jpeg.image_width), static_cast<int>(jpeg.image_height));
  const int reduction = min_face_pixels ? ReductionFor(LeastFacePixels(size, *min_face_pixels)) : 1;
  options.Check(size.width, size.height, WorkingBytes(jpeg, reduction), reduction);
  jpeg.scale_denom = reduction;

  const bool cmyk = jpeg.out_color_space == JCS_CMYK;
  if (!cmyk) jpeg.out_color_space = options.colour ? JCS_EXT_BGR : JCS_GRAYSCALE;
  jpeg_start_decompress(&jpeg);
  cv::Mat pixels(static_cast<int>(jpeg.output_height), static_cast<int>(jpeg.output_width),
                 CV_8UC(jpeg.output_components));
  while (jpeg.output_scanline < jpeg.output_height) {
    uint8_t* row = pixels.ptr(static_cast<int>(jpeg.output_scanline));
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  return {cmyk ? FromCmyk(pixels, options.colour) : pixels, orientation.value_or(Orientation()),
          reduction, size};
}

std::string EncodeJpeg(const cv::Mat1b& grey, int quality) {
  Jpeg<jpeg_compress_struct> jpeg;
  jpeg_create_compress(&jpeg);
  uint8_t* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_width = grey.cols;
  jpeg.image_height = grey.rows;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < grey.rows; ++y) {
    auto* row = const_cast<uint8_t*>(grey[y]);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(buffer, std::free);
  return {reinterpret_cast<const char*>(buffer), size};
}

}  // namespace mien
