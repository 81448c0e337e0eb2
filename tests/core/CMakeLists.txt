mien_tests(core mien_analysis PkgConfig::hwy opencv_features2d ${DLIB_LIBRARY})
