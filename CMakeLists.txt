cmake_minimum_required(VERSION 3.25)
project(Mien VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Facial Action Unit detection for streaming video")

option(MIEN_X86_64_V3 "On x86-64, require AVX2 and FMA (CPUs since about 2015)" ON)
option(MIEN_WERROR "Treat compiler warnings as errors" OFF)
option(MIEN_TESTS "Build the tests and benchmarks" OFF)
option(MIEN_FUZZ "Build the libFuzzer program, with Clang" OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

foreach(folder proto core common server client trainer models)
  add_subdirectory(${folder})
endforeach()
if(MIEN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
