mien_tests(session mien_tables)

# So that it is checked like all other code. The end-to-end tests build it as its users would.
mien_library(engine_example SOURCES ../../examples/cpp/smile_episodes.cc PUBLIC mien_engine)
