# find_package(Mien) gives the target Mien::client.
include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
find_dependency(Protobuf)
find_dependency(Threads)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
include(${CMAKE_CURRENT_LIST_DIR}/MienTargets.cmake)
