#pragma once

#include <opencv2/core/mat.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace mien {

// A quantised convolution. bundle.proto describes the fields.
struct Layer {
  int channels() const { return static_cast<int>(scales.size()); }

  cv::Size window;
  int stride = 1;
  int padding = 0;
  std::vector<int8_t> weights;
  std::vector<int32_t> biases;
  std::vector<float> scales;
  std::vector<int32_t> shortcut_weights;
};

// A stack of layers on a grey picture. Immutable; any thread may use it.
class Network {
 public:
  // Valid until the same thread runs a network again.
  struct Result {
    std::span<const float> Outputs(int x, int y) const {
      return outputs.subspan((static_cast<size_t>(y) * cells.width + x) * channels, channels);
    }

    cv::Size cells;
    size_t channels = 0;
    std::span<const float> outputs;
    // What the last layer read.
    std::span<const uint8_t> features;
  };

  // Throws if the layers do not fit together.
  explicit Network(std::vector<Layer> layers);

  // Empty if the picture is too small.
  cv::Size CellsFor(cv::Size picture) const;
  // The picture must give at least one cell.
  Result Run(const cv::Mat1b& picture) const;

  const std::vector<Layer>& layers() const { return layers_; }
  // From one cell to the next, in the picture's pixels.
  int stride() const { return stride_; }
  // The first cell's centre, in x and in y.
  float first_centre() const { return first_centre_; }

 private:
  std::vector<Layer> layers_;
  int stride_ = 1;
  float first_centre_ = 0;
};

}  // namespace mien
