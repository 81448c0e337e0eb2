# No gRPC calls here, so that all of it can run under ThreadSanitizer.
mien_library(stream
  SOURCES capacity.cc engine.cc image_call.cc log.cc messages.cc metrics.cc model_repository.cc processor.cc
          scheduler.cc stream.cc
  PUBLIC mien_common mien_service_proto mien_session prometheus-cpp::core
  PRIVATE spdlog::spdlog)
