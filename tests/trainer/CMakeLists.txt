mien_tests(trainer mien_fuzz_targets linear)
