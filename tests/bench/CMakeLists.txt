find_package(benchmark REQUIRED)
find_library(DLIB_LIBRARY libdlib.a REQUIRED)

mien_program(stock_baseline
  SOURCES stock_baseline.cc
  PRIVATE mien_demux opencv_features2d ${DLIB_LIBRARY} PkgConfig::openblas)
# dlib's loops are written for the vectoriser.
target_compile_options(stock_baseline PRIVATE -O3)

mien_program(stage_benchmarks
  SOURCES stage_benchmarks.cc
  PRIVATE mien_test_support benchmark::benchmark_main)

mien_program(time_reduction
  SOURCES time_reduction.cc
  PRIVATE mien_common mien_reduce)
