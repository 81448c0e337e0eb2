mien_library(features
  SOURCES gabor.cc hog.cc hog_filter.cc products.cc sift.cc warp.cc
  PUBLIC opencv
  PRIVATE PkgConfig::hwy)
mien_kernels(hog.cc hog_filter.cc products.cc sift.cc warp.cc)
# Their short loops must be unrolled, so that arrays of vectors stay in registers.
set_source_files_properties(hog.cc hog_filter.cc PROPERTIES COMPILE_OPTIONS -O3)
