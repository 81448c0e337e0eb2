#include <opencv2/core.hpp>

#include "core/model/messages.h"

namespace mien {
namespace {

Regressor LoadRegressor(const stored::Regressor& message) {
  return {.sift_level = static_cast<int>(message.sift_level()),
          .landmarks = {message.landmarks().begin(), message.landmarks().end()},
          .from_features = {.weights = {message.weights().begin(), message.weights().end()},
                            .scales = Finite(message.scales())},
          .from_modes = Load(message.from_modes())};
}

void StoreRegressor(const Regressor& regressor, stored::Regressor* message) {
  message->set_sift_level(regressor.sift_level);
  Store(regressor.landmarks, message->mutable_landmarks());
  const std::vector<int8_t>& weights = regressor.from_features.weights;
  message->mutable_weights()->assign(weights.begin(), weights.end());
  Store(regressor.from_features.scales, message->mutable_scales());
  Store(regressor.from_modes, message->mutable_from_modes());
}

}  // namespace

cv::Mat1f Load(const stored::Matrix& message) {
  if (message.values().empty() || uint64_t{message.rows()} * message.columns() !=
                                      static_cast<uint64_t>(message.values_size())) {
    throw Error("a {}x{} matrix has {} values", message.rows(), message.columns(),
                message.values_size());
  }
  return cv::Mat(Finite(message.values()), true).reshape(1, static_cast<int>(message.rows()));
}

void Store(const cv::Mat1f& matrix, stored::Matrix* message) {
  message->set_rows(matrix.rows);
  message->set_columns(matrix.cols);
  for (int row = 0; row < matrix.rows; ++row) {
    message->mutable_values()->Add(matrix[row], matrix[row] + matrix.cols);
  }
}

LandmarkModel Load(const stored::LandmarkModel& message) {
  LandmarkModel model{.crop_size = {static_cast<int>(message.crop_width()),
                                    static_cast<int>(message.crop_height())},
                      .basis = Load(message.basis()),
                      .box_offset_y = Finite(message.box_offset_y()),
                      .box_scale = Finite(message.box_scale()),
                      .carried_modes = static_cast<int>(message.carried_modes()),
                      .check = LoadRegressor(message.check()),
                      .mean_appearance = Finite(message.mean_appearance()),
                      .pose = Load(message.pose())};
  const std::vector<float> mean = Finite(message.mean());
  if (mean.size() != 2 * model.mean.size()) throw Error("its mean shape is not of 68 points");
  for (size_t i = 0; i < model.mean.size(); ++i) model.mean[i] = {mean[2 * i], mean[2 * i + 1]};
  for (const auto& stage : message.acquiring()) model.acquiring.push_back(LoadRegressor(stage));
  for (const auto& stage : message.tracking()) model.tracking.push_back(LoadRegressor(stage));
  model.Validate();
  return model;
}

void Store(const LandmarkModel& model, stored::LandmarkModel* message) {
  message->set_crop_width(model.crop_size.width);
  message->set_crop_height(model.crop_size.height);
  for (const cv::Point2f& point : model.mean) {
    message->add_mean(point.x);
    message->add_mean(point.y);
  }
  Store(model.basis, message->mutable_basis());
  message->set_box_offset_y(model.box_offset_y);
  message->set_box_scale(model.box_scale);
  for (const Regressor& stage : model.acquiring) StoreRegressor(stage, message->add_acquiring());
  for (const Regressor& stage : model.tracking) StoreRegressor(stage, message->add_tracking());
  message->set_carried_modes(model.carried_modes);
  StoreRegressor(model.check, message->mutable_check());
  Store(model.mean_appearance, message->mutable_mean_appearance());
  Store(model.pose, message->mutable_pose());
}

}  // namespace mien
