mien_library(inputs
  SOURCES backend.cc file_feed.cc input.cc live_feed.cc neutral.cc times.cc video_sender.cc
  PUBLIC mien_client mien_demux mien_service)
