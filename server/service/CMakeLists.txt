add_custom_command(OUTPUT health.pb.cc health.pb.h DEPENDS health.proto
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. health.proto)
add_custom_target(mien_health_sources DEPENDS health.pb.cc health.pb.h)
add_dependencies(mien_service_proto_sources mien_health_sources)
set_source_files_properties(health.pb.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)

mien_library(service
  SOURCES analysis_service.cc grpc_door.cc health.pb.cc health_service.cc queries.cc raw_service.cc
          reflection_guard.cc tcp_counts.cc tls_credentials.cc transit_meter.cc
  PUBLIC mien_stream
  PRIVATE mien_service_proto grpc++_reflection)
target_include_directories(mien_service SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
