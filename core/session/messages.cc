#include "core/session/messages.h"

#include <fmt/ranges.h>

#include <set>

#include "core/base/error.h"

namespace mien {
namespace {

// The only video decoders that the network can reach, by v1::Codec less 1.
constexpr std::array<std::string_view, 5> kCodecNames = {"h264", "hevc", "vp8", "vp9", "mjpeg"};

void ReadRegions(const v1::Options& options, AnalyzerOptions& read) {
  constexpr size_t kLongestName = 200;
  std::set<std::string> names;
  for (const v1::Region& region : options.regions()) {
    if (region.name().empty() || region.name().size() > kLongestName ||
        !names.insert(region.name()).second) {
      throw Error("each region needs a name of its own, of at most {} bytes", kLongestName);
    }
    const v1::Box& box = region.box();
    if (!std::isfinite(box.x() + box.y() + box.width() + box.height()) || box.width() <= 0 ||
        box.height() <= 0) {
      throw Error("the region \"{}\" needs a box with a width and a height", region.name());
    }
    read.tracking.regions.emplace_back(box.x(), box.y(), box.width(), box.height());
    read.baselines.push_back(
        FromMessage(region.baseline().empty() ? options.baseline() : region.baseline()));
  }
}

std::string_view CheckedExtraData(const char* field, std::string_view bytes) {
  constexpr size_t kMostExtraBytes = 1 << 20;
  if (bytes.size() > kMostExtraBytes) {
    throw LimitError("{} is over the limit of {} bytes", field, kMostExtraBytes);
  }
  return bytes;
}

void WriteRatio(Fraction fraction, v1::Ratio& ratio) {
  ratio.set_numerator(fraction.numerator);
  ratio.set_denominator(fraction.denominator);
}

}  // namespace

Baseline FromMessage(const google::protobuf::RepeatedPtrField<v1::Baseline>& entries) {
  Baseline baseline;
  for (const v1::Baseline& entry : entries)
    baseline[static_cast<int>(entry.action_unit())] = entry.probability();
  return baseline;
}

AnalyzerOptions FromMessage(const v1::Options& options, int most_faces) {
  constexpr uint32_t kLeastFacePixels = 20;
  constexpr uint32_t kMostFacePixels = 10'000;
  if (std::max<int64_t>(options.max_faces(), options.regions_size()) > most_faces) {
    throw LimitError("max_faces or the number of regions is over the limit of {} faces",
                     most_faces);
  }
  const uint32_t least = options.min_face_pixels();
  if (least != 0 && (least < kLeastFacePixels || least > kMostFacePixels)) {
    throw Error("min_face_pixels is {}, but must be from {} to {}", least, kLeastFacePixels,
                kMostFacePixels);
  }
  AnalyzerOptions read{
      .tracking = {.max_faces = options.max_faces() == 0 ? most_faces
                                                         : static_cast<int>(options.max_faces()),
                   .min_face_pixels = static_cast<int>(least)},
      .action_units = {options.action_units().begin(), options.action_units().end()},
      .smoothing = !options.no_smoothing()};
  ReadRegions(options, read);
  if (options.regions().empty()) read.baselines = {FromMessage(options.baseline())};
  return read;
}

VideoFormat FromMessage(const v1::VideoFormat& format) {
  if (format.codec() < 1 || format.codec() > std::ssize(kCodecNames)) {
    throw Error("video.codec must be one of: {}", fmt::join(kCodecNames, ", "));
  }
  VideoFormat read{
      .codec = std::string(kCodecNames[format.codec() - 1]),
      .extra_data = std::string(CheckedExtraData("video.extra_data", format.extra_data())),
      .time_base = {format.time_base().numerator(), format.time_base().denominator()},
      .pixel_aspect = {format.pixel_aspect().numerator(), format.pixel_aspect().denominator()}};
  if (format.codec() == v1::CODEC_MJPEG) read.height = format.height();
  if (format.display_matrix_size() == std::tuple_size_v<DisplayMatrix>) {
    std::ranges::copy(format.display_matrix(), read.display_matrix.emplace().begin());
  } else if (!format.display_matrix().empty()) {
    throw Error("video.display_matrix has {} numbers, not 9", format.display_matrix_size());
  }
  if (format.color_range() != v1::COLOR_RANGE_UNSPECIFIED)
    read.full_range = format.color_range() == v1::COLOR_RANGE_FULL;
  return read;
}

FrameSelector FromMessage(const v1::FrameSelection& selection) {
  if (selection.start_us() < 0 ||
      (selection.end_us() != 0 && selection.end_us() <= selection.start_us())) {
    throw Error("the selection must start at 0 or later, and end after its start");
  }
  if (!std::isfinite(selection.frames_per_second()) || selection.frames_per_second() < 0) {
    throw Error("selection.frames_per_second must be 0 or more");
  }
  return {selection.start_us(), selection.end_us(), selection.frames_per_second()};
}

std::optional<v1::VideoFormat> ToMessage(const VideoFormat& format) {
  const auto* codec = std::ranges::find(kCodecNames, format.codec);
  if (codec == kCodecNames.end()) return std::nullopt;
  v1::VideoFormat message;
  message.set_codec(static_cast<v1::Codec>(codec - kCodecNames.begin() + 1));
  message.set_extra_data(format.extra_data);
  message.set_height(format.height);
  WriteRatio(format.time_base, *message.mutable_time_base());
  WriteRatio(format.pixel_aspect, *message.mutable_pixel_aspect());
  if (format.display_matrix) {
    message.mutable_display_matrix()->Assign(format.display_matrix->begin(),
                                             format.display_matrix->end());
  }
  if (format.full_range)
    message.set_color_range(*format.full_range ? v1::COLOR_RANGE_FULL : v1::COLOR_RANGE_LIMITED);
  return message;
}

Packet FromMessage(const v1::Packet& packet) {
  return {.data = packet.data(),
          .pts = packet.has_pts() ? std::optional(packet.pts()) : std::nullopt,
          .dts = packet.has_dts() ? std::optional(packet.dts()) : std::nullopt,
          .duration = packet.duration(),
          .key = packet.key(),
          .discard = packet.discard(),
          .extra_data = CheckedExtraData("packet.extra_data", packet.extra_data())};
}

Packet FromMessage(const v1::Jump& jump) {
  Packet packet = FromMessage(jump.key_frame());
  packet.frames_left_out = jump.frames_left_out();
  return packet;
}

void ToMessage(const Packet& packet, v1::AnalyzeRequest& request) {
  if (packet.frames_left_out > 0)
    request.mutable_jump()->set_frames_left_out(packet.frames_left_out);
  v1::Packet& message = packet.frames_left_out > 0 ? *request.mutable_jump()->mutable_key_frame()
                                                   : *request.mutable_packet();
  message.Clear();
  message.mutable_data()->assign(packet.data);
  if (packet.pts) message.set_pts(*packet.pts);
  if (packet.dts) message.set_dts(*packet.dts);
  message.set_duration(packet.duration);
  message.set_key(packet.key);
  message.set_discard(packet.discard);
  message.mutable_extra_data()->assign(packet.extra_data);
}

Frame FromMessage(const v1::Picture& picture, const DecodeOptions& options) {
  if (!picture.has_raw()) return DecodePicture(picture.encoded(), options);
  const v1::RawPixels& raw = picture.raw();
  return WrapRawPicture(
      {FromMessage(raw.format()), raw.width(), raw.height(), raw.stride(), raw.data()}, options);
}

RawFormat FromMessage(v1::PixelFormat format) {
  if (format < v1::PIXEL_FORMAT_GREY || format > v1::PIXEL_FORMAT_BGR)
    throw Error("raw.format must be grey, RGB or BGR");
  return static_cast<RawFormat>(format - 1);
}

v1::ModelInfo ToMessage(const Analyzer& analyzer) {
  v1::ModelInfo info;
  info.set_name(analyzer.model().name());
  info.set_checksum(analyzer.model().checksum());
  info.set_description(analyzer.model().description());
  info.set_blinks(analyzer.reports_blinks());
  for (const ActionUnit* unit : analyzer.action_units()) {
    v1::ActionUnitInfo& message = *info.add_action_units();
    message.set_number(unit->number);
    message.set_name(std::string(ActionUnitName(unit->number)));
    message.set_threshold(unit->on_threshold);
    message.set_has_intensity(unit->has_intensity());
    message.set_auc(unit->accuracy.auc);
    message.set_f1(unit->accuracy.f1);
    message.set_positives(unit->accuracy.positives);
  }
  return info;
}

void ToMessage(const FaceResult& face, const Analyzer& analyzer, const v1::Options& options,
               v1::Face& message) {
  message.set_id(face.id);
  message.set_success(face.success);
  message.set_confidence(face.confidence);
  v1::Box& box = *message.mutable_box();
  box.set_x(face.box.x);
  box.set_y(face.box.y);
  box.set_width(face.box.width);
  box.set_height(face.box.height);
  message.set_yaw_deg(face.yaw_deg);
  message.set_pitch_deg(face.pitch_deg);
  message.set_roll_deg(face.roll_deg);
  for (size_t i = 0; i < face.action_units.size(); ++i) {
    const ActionUnitResult& result = face.action_units[i];
    v1::ActionUnitResult& unit = *message.add_action_units();
    unit.set_number(analyzer.action_units()[i]->number);
    unit.set_hidden(result.hidden);
    unit.set_probability(result.probability);
    unit.set_present(result.present);
    if (result.intensity) unit.set_intensity(*result.intensity);
  }
  message.set_brows_hidden(face.brows_hidden);
  message.set_eyes_hidden(face.eyes_hidden);
  message.set_mouth_hidden(face.mouth_hidden);
  if (face.blink) {
    message.set_blink(face.blink->present);
    message.set_blink_intensity(face.blink->intensity);
  }
  if (face.gaze) {
    message.mutable_gaze()->set_yaw_deg(face.gaze->yaw_deg);
    message.mutable_gaze()->set_pitch_deg(face.gaze->pitch_deg);
  }
  if (!options.regions().empty()) message.set_region(options.regions(face.region).name());
  if (!options.landmarks()) return;
  for (const cv::Point2f point : face.landmarks) {
    message.add_landmarks(point.x);
    message.add_landmarks(point.y);
  }
  for (const cv::Point2f point : face.irises) {
    message.add_irises(point.x);
    message.add_irises(point.y);
  }
}

}  // namespace mien
