#include "core/network/network.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/network/convolution.h"

namespace mien {
namespace {

bool Fits(const Layer& layer, int inputs) {
  // These keep every sum within 32 bits.
  constexpr int kMostChannels = 1024;
  constexpr int kLargestBias = 1 << 28;
  constexpr int kLargestShortcut = 1 << 20;
  const auto within = [](const auto& values, int limit) {
    int64_t largest = 0;
    for (const auto value : values) largest = std::max(largest, std::abs(int64_t{value}));
    return largest <= limit;
  };
  const auto is_side = [](int pixels) { return pixels >= 1 && pixels <= 8; };
  const size_t channels = layer.scales.size();
  return is_side(layer.window.width) && is_side(layer.window.height) &&
         (layer.stride == 1 || layer.stride == 2) && (layer.padding == 0 || layer.padding == 1) &&
         channels > 0 && channels <= kMostChannels && channels % Convolution::kChannelBlock == 0 &&
         layer.window.width * inputs % 4 == 0 && layer.biases.size() == channels &&
         layer.weights.size() == channels * layer.window.area() * inputs &&
         within(layer.weights, Convolution::kLargestWeight) && within(layer.biases, kLargestBias) &&
         within(layer.shortcut_weights, kLargestShortcut) &&
         (layer.shortcut_weights.empty() ||
          (layer.shortcut_weights.size() == channels && inputs == layer.channels() &&
           layer.window == cv::Size(3, 3)));
}

cv::Size SizeAfter(const Layer& layer, cv::Size before) {
  const cv::Size room = before + cv::Size(2, 2) * layer.padding - layer.window;
  if (before.empty() || room.width < 0 || room.height < 0) return {};
  return {room.width / layer.stride + 1, room.height / layer.stride + 1};
}

// Makes room for a map inside a border of zeros.
void PrepareMap(std::vector<uint8_t>& map, ptrdiff_t row, int height, ptrdiff_t border) {
  const int rows = height + (border > 0 ? 2 : 0);
  if (std::ssize(map) < row * rows) map.resize(row * rows);
  if (border == 0) return;
  std::fill_n(map.data(), row, 0);
  std::fill_n(map.data() + (rows - 1) * row, row, 0);
  for (int y = 1; y < rows; ++y) std::fill_n(map.data() + y * row - border, 2 * border, 0);
}

}  // namespace

Network::Network(std::vector<Layer> layers) : layers_(std::move(layers)) {
  constexpr size_t kMostLayers = 24;
  if (layers_.size() < 2 || layers_.size() > kMostLayers || layers_.front().padding != 0)
    throw Error("a network needs from 2 to {} layers, the first without padding", kMostLayers);
  int inputs = 1;
  for (const Layer& layer : layers_) {
    if (!Fits(layer, inputs)) throw Error("the layers of a network do not fit together");
    inputs = layer.channels();
    first_centre_ += static_cast<float>(stride_ * (layer.window.width - 1 - 2 * layer.padding)) / 2;
    stride_ *= layer.stride;
  }
}

cv::Size Network::CellsFor(cv::Size picture) const {
  for (const Layer& layer : layers_) picture = SizeAfter(layer, picture);
  return picture;
}

Network::Result Network::Run(const cv::Mat1b& picture) const {
  // Shared by all the streams that a thread serves, so that they stay in that core's cache.
  thread_local std::array<std::vector<uint8_t>, 2> maps;
  thread_local std::vector<float> outputs;
  const uint8_t* input = picture.data;
  auto input_row = static_cast<ptrdiff_t>(picture.step);
  ptrdiff_t inputs = 1;
  cv::Size size = picture.size();
  for (size_t i = 0;; ++i) {
    const Layer& layer = layers_[i];
    const int input_height = size.height;
    size = SizeAfter(layer, size);
    Convolution job{.input = input,
                    .input_row = input_row,
                    .window_rows = layer.window.height,
                    .window_quads = static_cast<int>(layer.window.width * inputs / 4),
                    .window_step = layer.stride * inputs,
                    .window_row_step = layer.stride * input_row,
                    .width = size.width,
                    .height = size.height,
                    .channels = layer.channels(),
                    .weights = layer.weights.data(),
                    .biases = layer.biases.data(),
                    .scales = layer.scales.data(),
                    .shortcut_weights =
                        layer.shortcut_weights.empty() ? nullptr : layer.shortcut_weights.data(),
                    .shortcut_offset = input_row + inputs};
    inputs = layer.channels();
    if (i + 1 == layers_.size()) {
      outputs.resize(size.area() * inputs);
      job.floats = outputs.data();
      job.output_row = size.width * inputs;
      Convolve(job);
      return {size,
              static_cast<size_t>(inputs),
              outputs,
              {input, static_cast<size_t>(input_row * input_height)}};
    }
    const int border = layers_[i + 1].padding;
    input_row = job.output_row = (size.width + 2 * border) * inputs;
    PrepareMap(maps[i % 2], input_row, size.height, border * inputs);
    input = maps[i % 2].data();
    job.bytes = maps[i % 2].data() + border * (input_row + inputs);
    Convolve(job);
  }
}

}  // namespace mien
