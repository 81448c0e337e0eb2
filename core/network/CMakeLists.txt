mien_library(network
  SOURCES convolution.cc network.cc
  PUBLIC mien_base opencv
  PRIVATE PkgConfig::hwy)
mien_kernels(convolution.cc)
# Its short loops must be unrolled, so that arrays of vectors stay in registers.
set_source_files_properties(convolution.cc PROPERTIES COMPILE_OPTIONS -O3)
