mien_library(outputs
  SOURCES bars.cc episodes.cc ordered_output.cc overlay.cc result_rows.cc timeline.cc video_writer.cc
  PUBLIC mien_inputs
  PRIVATE mien_web_views PkgConfig::avcodec)
mien_embed(mien_outputs TimelineMarkup timeline.html)
mien_embed(mien_outputs TimelineScript timeline.js)
