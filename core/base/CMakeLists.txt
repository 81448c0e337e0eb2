mien_library(base
  SOURCES files.cc parallel.cc sha256.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE OpenSSL::Crypto)
