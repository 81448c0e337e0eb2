mien_tests(server mien_stream)
