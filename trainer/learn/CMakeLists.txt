mien_library(learn
  SOURCES calibration.cc linear_models.cc metrics.cc sampling.cc
  PUBLIC mien_reduce
  PRIVATE linear)
