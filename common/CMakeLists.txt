mien_library(common
  SOURCES console.cc credentials.cc csv_reader.cc csv_row.cc json_text.cc page.cc program.cc
          progress.cc signals.cc token_file.cc
  PUBLIC mien_base CLI11::CLI11 nlohmann_json::nlohmann_json
  PRIVATE csv opencv PkgConfig::openblas)
target_compile_definitions(mien_common PRIVATE MIEN_VERSION="${PROJECT_VERSION}")
mien_embed(mien_common ChartScript ${CHART_JS})
mien_embed(mien_common PageStyle page.css)

add_subdirectory(tables)
add_subdirectory(web)
