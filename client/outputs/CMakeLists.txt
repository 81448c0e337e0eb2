mien_library(outputs
  SOURCES bars.cc episodes.cc ordered_output.cc overlay.cc result_rows.cc timeline.cc video_writer.cc
  PUBLIC mien_inputs)
mien_embed(mien_outputs TimelineScript timeline.js)
