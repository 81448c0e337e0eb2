find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# So that it is checked like all other code. The end-to-end tests build it as its users would.
mien_library(example SOURCES ../examples/cpp/smiles.cc PUBLIC mien_client)

# mien_tests(NAME libraries) makes bin/NAME_tests from this folder's *_test.cc.
function(mien_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
  mien_program(${name}_tests SOURCES ${sources}
               PRIVATE ${ARGN} mien_test_support GTest::gmock_main rapidcheck)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
