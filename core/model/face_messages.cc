#include "core/model/messages.h"

namespace mien {
namespace {

using StoredLayers = google::protobuf::RepeatedPtrField<stored::Layer>;
using StoredFloats = google::protobuf::RepeatedField<float>;

cv::Size LoadSize(uint32_t width, uint32_t height) {
  return {static_cast<int>(width), static_cast<int>(height)};
}

Network LoadNetwork(const StoredLayers& messages) {
  std::vector<Layer> layers;
  for (const stored::Layer& message : messages) {
    const auto* weights = reinterpret_cast<const int8_t*>(message.weights().data());
    layers.push_back({.window = LoadSize(message.window_width(), message.window_height()),
                      .stride = static_cast<int>(message.stride()),
                      .padding = static_cast<int>(message.padding()),
                      .weights = {weights, weights + message.weights().size()},
                      .biases = {message.biases().begin(), message.biases().end()},
                      .scales = Finite(message.scales()),
                      .shortcut_weights = {message.shortcut_weights().begin(),
                                           message.shortcut_weights().end()}});
  }
  return Network(std::move(layers));
}

void StoreNetwork(const Network& network, StoredLayers& messages) {
  for (const Layer& layer : network.layers()) {
    stored::Layer& message = *messages.Add();
    message.set_window_width(layer.window.width);
    message.set_window_height(layer.window.height);
    message.set_stride(layer.stride);
    message.set_padding(layer.padding);
    message.mutable_weights()->assign(layer.weights.begin(), layer.weights.end());
    Store(layer.biases, message.mutable_biases());
    Store(layer.scales, message.mutable_scales());
    Store(layer.shortcut_weights, message.mutable_shortcut_weights());
  }
}

// Fills `first` and then `second` from x0, y0, x1, y1, ...
void LoadPoints(const StoredFloats& field, std::span<cv::Point2f> first,
                std::span<cv::Point2f> second = {}) {
  const std::vector<float> values = Finite(field);
  if (values.size() != 2 * (first.size() + second.size()))
    throw Error("a mean face has {} coordinates", values.size());
  const float* next = values.data();
  for (const std::span<cv::Point2f> points : {first, second}) {
    for (cv::Point2f& point : points) {
      point = {next[0], next[1]};
      next += 2;
    }
  }
}

void AddPoints(std::span<const cv::Point2f> points, StoredFloats& field) {
  for (const cv::Point2f point : points) {
    field.Add(point.x);
    field.Add(point.y);
  }
}

FaceDetector LoadDetector(const stored::Detector& message) {
  FaceDetector detector{.network = LoadNetwork(message.layers()),
                        .tones = {message.tones().begin(), message.tones().end()},
                        .least_face = Finite(message.least_face()),
                        .size_step = Finite(message.size_step())};
  detector.Validate();
  return detector;
}

FaceNetwork LoadFaceNetwork(const stored::FaceNetwork& message) {
  FaceNetwork network{
      .network = LoadNetwork(message.layers()),
      .crop_size = LoadSize(message.crop_width(), message.crop_height()),
      .action_units = {message.action_units().begin(), message.action_units().end()},
      .learned_scale = Finite(message.learned_scale())};
  LoadPoints(message.mean(), network.mean, network.mean_irises);
  network.Validate();
  return network;
}

Rules LoadRules(const stored::Contents& contents) {
  Rules rules;
  for (const stored::Rule& message : contents.rules()) {
    const auto field = std::ranges::find(Rules::Fields(), message.name(), &Rules::Field::name);
    if (field == Rules::Fields().end()) throw Error("it has a rule that is unknown; upgrade Mien");
    if (Finite(message.value()) < field->least || message.value() > field->most) {
      throw Error("its rule {} is {}, but must be from {} to {}", field->name, message.value(),
                  field->least, field->most);
    }
    rules.*field->value = message.value();
  }
  return rules;
}

}  // namespace

Alignment LoadAlignment(const stored::Alignment& message) {
  Alignment alignment{.crop_size = LoadSize(message.crop_width(), message.crop_height())};
  LoadPoints(message.mean(), alignment.mean);
  const auto is_side = [](int pixels) { return pixels >= 8 && pixels <= 512 && pixels % 8 == 0; };
  if (!is_side(alignment.crop_size.width) || !is_side(alignment.crop_size.height) ||
      BoundingBox(alignment.mean).width < 1) {
    throw Error("its crop for features is broken");
  }
  return alignment;
}

FaceModel LoadFaces(const stored::Contents& contents) {
  return {LoadDetector(contents.detector()), LoadFaceNetwork(contents.face_network()),
          LoadAlignment(contents.alignment()), LoadRules(contents), contents.seen_pictures()};
}

void StoreFaces(const FaceModel& faces, stored::Contents& contents) {
  stored::Detector& detector = *contents.mutable_detector();
  StoreNetwork(faces.detector.network, *detector.mutable_layers());
  detector.mutable_tones()->assign(faces.detector.tones.begin(), faces.detector.tones.end());
  detector.set_least_face(faces.detector.least_face);
  detector.set_size_step(faces.detector.size_step);

  stored::FaceNetwork& network = *contents.mutable_face_network();
  StoreNetwork(faces.network.network, *network.mutable_layers());
  network.set_crop_width(faces.network.crop_size.width);
  network.set_crop_height(faces.network.crop_size.height);
  AddPoints(faces.network.mean, *network.mutable_mean());
  AddPoints(faces.network.mean_irises, *network.mutable_mean());
  Store(faces.network.action_units, network.mutable_action_units());
  network.set_learned_scale(faces.network.learned_scale);

  stored::Alignment& alignment = *contents.mutable_alignment();
  alignment.set_crop_width(faces.alignment.crop_size.width);
  alignment.set_crop_height(faces.alignment.crop_size.height);
  AddPoints(faces.alignment.mean, *alignment.mutable_mean());

  for (const Rules::Field& field : Rules::Fields()) {
    stored::Rule& rule = *contents.add_rules();
    rule.set_name(std::string(field.name));
    rule.set_value(faces.rules.*field.value);
  }
  contents.set_seen_pictures(faces.seen_pictures);
}

}  // namespace mien
