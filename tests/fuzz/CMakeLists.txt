mien_library(fuzz_targets
  SOURCES http_target.cc targets.cc
  PUBLIC mien_fit mien_test_support
  PRIVATE mien_bundle_proto mien_http)

if(MIEN_FUZZ)
  mien_program(fuzzer SOURCES fuzzer_entry.cc PRIVATE mien_fuzz_targets -fsanitize=fuzzer)
else()
  # Compiled all the same, so that it is checked.
  mien_library(fuzzer_entry SOURCES fuzzer_entry.cc PUBLIC mien_fuzz_targets)
endif()
mien_tests(mutation mien_fuzz_targets)
