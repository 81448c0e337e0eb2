#include "core/media/picture.h"

#include <opencv2/imgproc.hpp>

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include "core/base/error.h"
#include "core/media/exif.h"
#include "core/media/jpeg.h"
#include "core/media/video_decoder.h"

namespace mien {
namespace {

constexpr std::string_view kJpegSignature = "\xFF\xD8";
constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

// FFmpeg passes over the chunk that holds it.
Orientation PngOrientation(std::string_view bytes) {
  constexpr size_t kAroundData = 12;
  for (size_t at = kPngSignature.size(); at + kAroundData <= bytes.size();) {
    const size_t size = AV_RB32(&bytes[at]);
    if (bytes.substr(at + 4, 4) == "eXIf") {
      return ExifTags::Read(bytes.substr(at + 8, size)).orientation.value_or(Orientation());
    }
    at += kAroundData + size;
  }
  return {};
}

Frame DecodePng(std::string_view bytes, const DecodeOptions& options) {
  constexpr size_t kWidthAt = 16;
  if (bytes.size() < kWidthAt + 8) throw Error("the PNG is cut short");
  options.Check(AV_RB32(&bytes[kWidthAt]), AV_RB32(&bytes[kWidthAt + 4]));
  if (bytes.rfind("IEND") == std::string_view::npos) throw Error("the PNG is cut short");
  const Decoded decoded =
      DecodeAlone({.codec = "png", .time_base = {1, 1}}, {.data = bytes, .key = true}, options);
  if (!decoded.damage.empty()) throw Error("{}", decoded.damage);
  if (decoded.frames.empty()) throw Error("the PNG holds no picture");
  Frame frame = decoded.frames.front();
  frame.pixels = MakeUpright(frame.pixels, PngOrientation(bytes), {}, options);
  return frame;
}

}  // namespace

float LeastFacePixels(cv::Size picture, int asked) {
  if (asked > 0) return static_cast<float>(asked);
  const auto side = static_cast<float>(std::min(picture.width, picture.height));
  return std::max({20.0F, std::min(side / 8, 40.0F), side / 20});
}

void DecodeOptions::Check(int64_t width, int64_t height, int64_t held_bytes, int reduction) const {
  // The frame, the copy that turns it upright, and the smaller copies that are searched.
  constexpr int64_t kCopies = 3;
  if (width < 1 || height < 1) throw Error("the picture is {}x{} pixels", width, height);
  if (width > max_pixels / height) {
    throw LimitError("the picture is {}x{}, over the limit of {} pixels", width, height,
                     max_pixels);
  }
  if (admit)
    admit(held_bytes + kCopies * (colour ? 3 : 1) * width * height / reduction / reduction);
}

bool IsJpegOrPng(std::string_view bytes) {
  return bytes.starts_with(kJpegSignature) || bytes.starts_with(kPngSignature);
}

Frame DecodePicture(std::string_view bytes, const DecodeOptions& options) {
  if (bytes.empty()) throw Error("the picture is empty");
  if (!IsJpegOrPng(bytes)) throw Error("the data is not a JPEG or PNG picture");
  if (bytes.starts_with(kPngSignature)) return DecodePng(bytes, options);
  const StoredPicture stored = DecodeJpeg(bytes, options, options.min_face_pixels);
  const cv::Size size = stored.unreduced_size;
  return {
      .pixels = MakeUpright(stored.pixels, stored.orientation, {}, options),
      .reduction = stored.reduction,
      .unreduced_size = stored.orientation.transpose ? cv::Size(size.height, size.width) : size};
}

Frame WrapRawPicture(const RawPicture& raw, const DecodeOptions& options) {
  options.Check(raw.width, raw.height);
  const int channels = raw.format == RawFormat::kGrey ? 1 : 3;
  const uint64_t row_bytes = uint64_t{raw.width} * channels;
  const uint64_t stride = raw.stride == 0 ? row_bytes : raw.stride;
  if (stride < row_bytes) {
    throw Error("the stride is {} bytes, but a row of pixels takes {}", stride, row_bytes);
  }
  // Too many bytes mean a wrong format or stride as surely as too few do.
  if (raw.data.size() < stride * (raw.height - 1) + row_bytes ||
      raw.data.size() > stride * raw.height) {
    throw Error("{} rows of {} bytes take {} bytes, but the picture has {}", raw.height, stride,
                stride * raw.height, raw.data.size());
  }
  const cv::Mat pixels(static_cast<int>(raw.height), static_cast<int>(raw.width), CV_8UC(channels),
                       const_cast<char*>(raw.data.data()), raw.height > 1 ? stride : row_bytes);
  if (channels == 1) return {.pixels = pixels};
  Frame frame;
  cv::cvtColor(pixels, frame.pixels,
               raw.format == RawFormat::kRgb ? cv::COLOR_RGB2GRAY : cv::COLOR_BGR2GRAY);
  return frame;
}

}  // namespace mien
