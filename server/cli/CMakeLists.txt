mien_program(mien-server
  SOURCES main.cc serve.cc
  PRIVATE mien_service mien_http)
