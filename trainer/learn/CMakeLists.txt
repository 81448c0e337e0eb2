mien_library(learn
  SOURCES calibration.cc linear_models.cc metrics.cc sampling.cc svm.cc
  PUBLIC mien_reduce)
