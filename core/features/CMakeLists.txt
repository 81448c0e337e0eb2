mien_library(features
  SOURCES gabor.cc products.cc sift.cc warp.cc
  PUBLIC opencv
  PRIVATE PkgConfig::hwy)
mien_kernels(products.cc sift.cc warp.cc)
