mien_program(mien-train
  SOURCES evaluate_command.cc fit_command.cc import_command.cc main.cc
          reduce_command.cc study_command.cc
  PRIVATE mien_evaluate mien_import mien_study)
