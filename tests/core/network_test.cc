#include "core/network/network.h"

#include <gmock/gmock.h>

#include <opencv2/core.hpp>

#include "core/network/convolution.h"
#include "tests/support/cpu_targets.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

using Networks = OnEachCpuTarget;
INSTANTIATE_TEST_SUITE_P(Kernels, Networks, Networks::Targets(), Networks::NameOf);

Layer RandomLayer(cv::RNG& rng, int inputs, int channels, int side, int stride) {
  Layer layer{.window = {side, side}, .stride = stride, .padding = side == 3 ? 1 : 0};
  // Often the largest, at which 16-bit sums would overflow if anywhere.
  for (int i = 0; i < channels * side * side * inputs; ++i) {
    layer.weights.push_back(static_cast<int8_t>(std::clamp(
        rng.uniform(-128, 129), -Convolution::kLargestWeight, Convolution::kLargestWeight)));
  }
  for (int i = 0; i < channels; ++i) {
    layer.biases.push_back(rng.uniform(-9000, 9000));
    layer.scales.push_back(rng.uniform(0.001F, 0.004F));
    if (inputs == channels && stride == 1) layer.shortcut_weights.push_back(rng.uniform(0, 500));
  }
  return layer;
}

// bundle.proto's formula, word for word.
float ResultByDefinition(const Layer& layer, const cv::Mat& padded, cv::Point cell, int channel) {
  const cv::Mat window = padded(cv::Rect(cell * layer.stride, layer.window)).clone();
  int sum = layer.biases[channel];
  for (int i = 0; i < layer.window.area() * window.channels(); ++i)
    sum += window.data[i] * layer.weights[(i / 4 * layer.channels() + channel) * 4 + i % 4];
  if (!layer.shortcut_weights.empty())
    sum += layer.shortcut_weights[channel] * window.ptr(1, 1)[channel];
  return static_cast<float>(sum) * layer.scales[channel];
}

cv::Mat RunByDefinition(const std::vector<Layer>& layers, const cv::Mat1b& picture) {
  cv::Mat results = picture;
  for (const Layer& layer : layers) {
    cv::Mat map;
    results.convertTo(map, CV_8U);
    const int border = layer.padding;
    cv::copyMakeBorder(map, map, border, border, border, border, cv::BORDER_CONSTANT);
    results = cv::Mat((map.size() - layer.window) / layer.stride + cv::Size(1, 1),
                      CV_32FC(layer.channels()));
    for (int i = 0; i < results.size().area() * layer.channels(); ++i) {
      const int cell = i / layer.channels();
      results.ptr<float>()[i] = ResultByDefinition(
          layer, map, {cell % results.cols, cell / results.cols}, i % layer.channels());
    }
  }
  return results;
}

TEST_P(Networks, GiveExactlyWhatTheFormatDefines) {
  cv::RNG rng(1);
  const std::vector<Layer> layers = {RandomLayer(rng, 1, 16, 4, 2), RandomLayer(rng, 16, 32, 3, 2),
                                     RandomLayer(rng, 32, 32, 3, 1), RandomLayer(rng, 32, 80, 3, 2),
                                     RandomLayer(rng, 80, 64, 2, 1)};
  const Network network(layers);
  for (const cv::Size size : {cv::Size(53, 38), cv::Size(12, 12), cv::Size(18, 67)}) {
    cv::Mat1b picture(size);
    rng.fill(picture, cv::RNG::UNIFORM, 0, 400, true);
    const cv::Mat expected = RunByDefinition(layers, picture);
    const Network::Result result = network.Run(picture);
    ASSERT_EQ(result.cells, expected.size());
    EXPECT_TRUE(std::equal(result.outputs.begin(), result.outputs.end(), expected.ptr<float>()));
  }
}

// The root mean square by which some columns differ from PyTorch's.
double DistanceFromPyTorch(const Network& network, const std::string& name, cv::Range columns) {
  const cv::FileStorage stored(MIEN_PYTORCH_OUTPUTS, cv::FileStorage::READ);
  const cv::Mat1f expected = stored[name + "_outputs"].mat().colRange(columns);
  const Network::Result result = network.Run(stored[name + "_input"].mat());
  const cv::Mat1f outputs = cv::Mat(std::vector(result.outputs.begin(), result.outputs.end()), true)
                                .reshape(1, expected.rows);
  return cv::norm(outputs.colRange(columns), expected) / std::sqrt(expected.total());
}

TEST_P(Networks, AgreeWithThePyTorchNetworksThatTheyWereMadeFrom) {
  const FaceModel& faces = DefaultModel()->faces();
  EXPECT_LT(DistanceFromPyTorch(faces.detector.network, "detector", {0, 1}), 0.15) << "log-odds";
  EXPECT_LT(DistanceFromPyTorch(faces.detector.network, "detector", {1, 5}), 0.05) << "places";
  EXPECT_LT(DistanceFromPyTorch(faces.network.network, "face", {0, 140}), 0.2) << "pixels";
  EXPECT_LT(DistanceFromPyTorch(faces.network.network, "face", {140, 145}), 0.8) << "degrees";
  EXPECT_LT(DistanceFromPyTorch(faces.network.network, "face", {214, 233}), 0.2) << "AUs";
}

TEST(Network, LayersThatDoNotFitAreRefused) {
  cv::RNG rng(1);
  const std::vector<Layer> sound = {RandomLayer(rng, 1, 16, 4, 2), RandomLayer(rng, 16, 16, 3, 1)};
  for (const auto spoil : std::initializer_list<void (*)(Layer&)>{
           [](Layer& layer) { layer.weights.pop_back(); },
           [](Layer& layer) { layer.weights[0] = 65; }, [](Layer& layer) { layer.stride = 0; },
           [](Layer& layer) { layer.biases.clear(); },
           [](Layer& layer) { layer.shortcut_weights.pop_back(); }}) {
    std::vector<Layer> layers = sound;
    spoil(layers[1]);
    EXPECT_THAT(FailureOf([&] { Network{layers}; }), testing::HasSubstr("do not fit"));
  }
}

}  // namespace
}  // namespace mien
