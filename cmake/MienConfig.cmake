# find_package(Mien) gives the target Mien::engine, and where gRPC is installed, Mien::client.
include(CMakeFindDependencyMacro)
find_dependency(Protobuf)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/MienTargets.cmake)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(grpc QUIET IMPORTED_TARGET grpc++)
endif()
if(TARGET PkgConfig::grpc)
  include(${CMAKE_CURRENT_LIST_DIR}/MienClientTargets.cmake)
endif()
