find_package(Boost 1.74 CONFIG REQUIRED)

mien_library(http
  SOURCES address.cc calls.cc door.cc http.cc json.cc listener.cc probes.cc requests.cc site_guard.cc
          web_socket.cc
  PUBLIC mien_stream
  PRIVATE mien_tables mien_web_files Boost::headers OpenSSL::SSL PkgConfig::avcodec)
