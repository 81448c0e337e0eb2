mien_library(cli
  SOURCES analyze_command.cc bench_command.cc closing_line.cc flags.cc job.cc models_command.cc
          request.cc run_outputs.cc stored_result.cc
  PUBLIC mien_batch mien_outputs)
mien_program(mien SOURCES main.cc PRIVATE mien_cli)
