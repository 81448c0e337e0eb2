# No gRPC calls here, so that all of it can run under ThreadSanitizer.
mien_library(stream
  SOURCES access.cc call.cc capacity.cc ending.cc engine.cc fair_queue.cc image_call.cc log.cc metrics.cc
          model_repository.cc process_memory.cc scheduler.cc stream.cc wire.cc
  PUBLIC mien_common mien_session prometheus-cpp::core
  PRIVATE OpenSSL::Crypto spdlog::spdlog)
