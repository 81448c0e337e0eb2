find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(fuzz)
add_subdirectory(bench)

# So that it is checked like all other code. The end-to-end tests build it as its users would.
mien_library(example SOURCES ../examples/cpp/smiles.cc PUBLIC mien_client)

# mien_tests(NAME SOURCES ... PRIVATE libraries) makes bin/NAME_tests.
function(mien_tests name)
  mien_program(${name}_tests ${ARGN} mien_test_support GTest::gmock_main rapidcheck)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endfunction()

mien_tests(core
  SOURCES core/analysis_test.cc core/base_test.cc core/detector_test.cc core/features_test.cc
          core/media_test.cc core/model_test.cc core/tracker_test.cc
  PRIVATE mien_analysis PkgConfig::hwy opencv_features2d ${DLIB_LIBRARY})
mien_tests(server
  SOURCES server/model_repository_test.cc server/scheduler_test.cc server/stream_test.cc
  PRIVATE mien_stream)
mien_tests(tools
  SOURCES common/text_test.cc fuzz/mutation_test.cc trainer/learning_test.cc trainer/svm_test.cc
  PRIVATE mien_fuzz_targets linear)
