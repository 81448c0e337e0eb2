mien_library(outputs
  SOURCES annotation.cc bars.cc ordered_output.cc overlay.cc timeline.cc video_writer.cc
  PUBLIC mien_inputs mien_tables
  PRIVATE mien_web_views PkgConfig::avcodec)
mien_embed(mien_outputs TimelineMarkup timeline.html)
mien_embed(mien_outputs TimelineScript timeline.js)
