cmake_minimum_required(VERSION 3.25)
project(Mien VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Facial Action Unit detection for streaming video")

option(MIEN_X86_64_V3 "On x86-64, require AVX2 and FMA (CPUs since about 2015)" ON)
option(MIEN_WERROR "Treat compiler warnings as errors" OFF)
option(MIEN_TESTS "Build the tests and benchmarks" ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(common)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(trainer)
add_subdirectory(models)
