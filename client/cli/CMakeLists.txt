mien_program(mien
  SOURCES analyze_command.cc bench_command.cc job.cc main.cc models_command.cc record.cc recorder.cc
          run_outputs.cc stream_config.cc
  PRIVATE mien_outputs)
