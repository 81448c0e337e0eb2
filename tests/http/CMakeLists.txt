mien_tests(http mien_http)
