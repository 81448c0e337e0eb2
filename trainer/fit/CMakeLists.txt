mien_library(fit
  SOURCES adaptation.cc blend.cc bundle_training.cc folds.cc plan.cc recipe.cc regions.cc
          trials.cc tuning.cc
  PUBLIC mien_data mien_recipe_proto)
