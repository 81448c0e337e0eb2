mien_tests(common mien_common)
