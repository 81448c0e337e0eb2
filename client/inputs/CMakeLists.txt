mien_library(inputs
  SOURCES backend.cc file_feed.cc input.cc live_feed.cc local_stream.cc picture_order.cc times.cc
          video_sender.cc
  PUBLIC mien_client mien_common mien_demux mien_session)
