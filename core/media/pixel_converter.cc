#include "core/media/pixel_converter.h"

#include <opencv2/imgproc.hpp>

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/base/error.h"

namespace mien {
namespace {

bool FirstPlaneIsEightBitLuma(const AVFrame& frame) {
  constexpr uint64_t kNotLuma =
      AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM;
  const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  return (format->flags & kNotLuma) == 0 && format->comp[0].depth == 8 &&
         format->comp[0].step == 1 && frame.linesize[0] >= frame.width;
}

bool IsDeepGrey(const AVFrame& frame) {
  return frame.format == AV_PIX_FMT_GRAY16LE || frame.format == AV_PIX_FMT_GRAY16BE;
}

// Empty if the frame is opaque by its format.
cv::Mat1b OpacityOf(const AVFrame& frame) {
  const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const bool has_palette = frame.format == AV_PIX_FMT_PAL8;
  const auto* palette = reinterpret_cast<const uint32_t*>(frame.data[1]);
  const auto is_opaque = [](uint32_t colour) { return colour >> 24 == 255; };
  if ((format->flags & AV_PIX_FMT_FLAG_ALPHA) == 0 ||
      (format->flags & AV_PIX_FMT_FLAG_FLOAT) != 0 ||
      (has_palette && std::all_of(palette, palette + AVPALETTE_COUNT, is_opaque))) {
    return {};
  }
  const int last = format->nb_components - 1;
  const AVComponentDescriptor& alpha = format->comp[last];
  cv::Mat1b opacity(frame.height, frame.width);
  std::vector<uint16_t> line(frame.width);
  for (int y = 0; y < frame.height; ++y) {
    uint8_t* row = opacity[y];
    if (alpha.depth == 8) {
      const uint8_t* stored =
          frame.data[alpha.plane] + ptrdiff_t{y} * frame.linesize[alpha.plane] + alpha.offset;
      for (int x = 0; x < frame.width; ++x, stored += alpha.step)
        row[x] = has_palette ? palette[*stored] >> 24 : *stored;
      continue;
    }
    av_read_image_line(line.data(), const_cast<const uint8_t**>(frame.data), frame.linesize, format,
                       0, y, last, frame.width, 0);
    for (int x = 0; x < frame.width; ++x) row[x] = line[x] * 255 / ((1 << alpha.depth) - 1);
  }
  return opacity;
}

}  // namespace

cv::Mat PixelConverter::Grey(const AVFrame& frame) {
  // Limited-range luma is used as it is: every feature is blind to brightness and contrast.
  if (FirstPlaneIsEightBitLuma(frame)) {
    return OverGrey(frame, cv::Mat1b(frame.height, frame.width, frame.data[0], frame.linesize[0]));
  }
  return IsDeepGrey(frame) ? FromDeepGrey(frame)
                           : OverGrey(frame, Convert(frame, AV_PIX_FMT_GRAY8, CV_8U));
}

cv::Mat PixelConverter::Bgr(const AVFrame& frame) {
  if (!IsDeepGrey(frame)) return OverGrey(frame, Convert(frame, AV_PIX_FMT_BGR24, CV_8UC3));
  cv::Mat colour;
  cv::cvtColor(FromDeepGrey(frame), colour, cv::COLOR_GRAY2BGR);
  return colour;
}

cv::Mat PixelConverter::OverGrey(const AVFrame& frame, const cv::Mat& pixels) const {
  const cv::Mat1b opacity = OpacityOf(frame);
  if (opacity.empty()) return pixels;
  double least = 0;
  double most = 0;
  cv::minMaxLoc(opacity, &least, &most);
  if (least == 255 || (most == 0 && !trust_alpha_)) return pixels;
  // The decoder predicts later frames from its own pixels.
  cv::Mat shown = pixels.data == frame.data[0] ? pixels.clone() : pixels;
  const int channels = shown.channels();
  for (int y = 0; y < shown.rows; ++y) {
    uint8_t* value = shown.ptr(y);
    for (int x = 0; x < shown.cols; ++x) {
      const int weight = opacity(y, x);
      for (int channel = 0; channel < channels; ++channel, ++value)
        *value = (*value * weight + 128 * (255 - weight) + 127) / 255;
    }
  }
  return shown;
}

// Laboratory cameras save 10 or 12 bits in the low end of 16, where they would read as black.
cv::Mat PixelConverter::FromDeepGrey(const AVFrame& frame) {
  const cv::Mat deep = Convert(frame, AV_PIX_FMT_GRAY16, CV_16U);
  const auto brightest = static_cast<unsigned>(cv::norm(deep, cv::NORM_INF));
  cv::Mat grey;
  deep.convertTo(grey, CV_8U, 255.0 / (std::bit_ceil(std::max(brightest, 255U) + 1) - 1));
  return grey;
}

cv::Mat PixelConverter::Convert(const AVFrame& frame, AVPixelFormat format, int type) {
  scaler_.reset(sws_getCachedContext(
      scaler_.release(), frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
      frame.width, frame.height, format, SWS_BILINEAR, nullptr, nullptr, nullptr));
  if (!scaler_) throw Error("the picture's pixel format is not supported");
  const int* matrix = sws_getCoefficients(frame.colorspace);
  sws_setColorspaceDetails(scaler_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0,
                           matrix, 1, 0, 1 << 16, 1 << 16);
  // libswscale writes whole vectors, past the end of a row.
  cv::Mat padded(frame.height + 1, FFALIGN(frame.width + 32, 64), type);
  const std::array<uint8_t*, 4> planes = {padded.data};
  const std::array<int, 4> strides = {static_cast<int>(padded.step)};
  sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
            strides.data());
  return padded({0, 0, frame.width, frame.height});
}

}  // namespace mien
