mien_library(base
  SOURCES cgroup.cc files.cc parallel.cc pending_file.cc sha256.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE OpenSSL::Crypto)
