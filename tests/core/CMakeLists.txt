mien_tests(core mien_analysis PkgConfig::hwy opencv_features2d)
target_compile_definitions(core_tests PRIVATE ${MIEN_KERNEL_TARGETS}
                           MIEN_PYTORCH_OUTPUTS="${PROJECT_SOURCE_DIR}/models/pytorch_outputs.yml.gz")
