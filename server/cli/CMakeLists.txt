mien_program(mien-server
  SOURCES main.cc probes.cc serve.cc
  PRIVATE mien_service civetweb)
