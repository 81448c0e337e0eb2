#pragma once

#include <Eigen/Core>

namespace mien {

// One sample a row.
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowVector = Eigen::RowVectorXf;
using Index = Eigen::Index;

}  // namespace mien
