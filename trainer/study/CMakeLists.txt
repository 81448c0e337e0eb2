mien_library(study
  SOURCES checkpoints.cc approaches.cc findings.cc report.cc study.cc tables.cc
  PUBLIC mien_fit)
mien_embed(mien_study StudyScript report.js)
