mien_library(fuzz_targets
  SOURCES targets.cc
  PUBLIC mien_fit mien_test_support
  PRIVATE mien_bundle_proto)

if(MIEN_FUZZ)
  mien_program(fuzzer SOURCES fuzzer_entry.cc PRIVATE mien_fuzz_targets -fsanitize=fuzzer)
else()
  # Compiled all the same, so that it is checked.
  mien_library(fuzzer_entry SOURCES fuzzer_entry.cc PUBLIC mien_fuzz_targets)
endif()
mien_tests(mutation mien_fuzz_targets)
