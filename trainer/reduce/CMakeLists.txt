mien_library(reduce
  SOURCES graph.cc lanczos.cc pca.cc reductions.cc solvers.cc
  PUBLIC mien_model
  PRIVATE lapacke mien_recipe_proto)
