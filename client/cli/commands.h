#pragma once

#include "client/inputs/backend.h"

// What each of mien's commands is told, apart from the flags that fill it in.
namespace mien {

struct AnalyzeArguments {
  std::vector<std::string> inputs;
  ConnectionOptions connection;
  std::optional<double> sequence_fps;
  std::optional<int> jobs;

  std::string start;
  std::string end;
  double fps = 0;
  uint32_t max_faces = 0;
  uint32_t min_face = 0;
  std::vector<std::string> units;
  std::vector<std::string> regions;
  std::string neutral;
  bool landmarks = false;
  bool no_smoothing = false;

  Path output;
  Path out_dir;
  // "csv", "jsonl", or empty to go by the output's name.
  std::string format;
  Path events;
  Path summary;
  Path report;
  Path overlay;
  bool bars = false;
  bool force = false;
};

struct BenchArguments {
  Path clip;
  ConnectionOptions connection;
  int streams = 1;
  double seconds = 10;
  double fps = 30;
  double stagger_seconds = 1;
  // "packets", "jpeg" or "raw".
  std::string send = "packets";
  bool every_frame = false;
};

void RunAnalyze(const AnalyzeArguments& arguments);
void RunModels(const ConnectionOptions& connection);
void RunBench(const BenchArguments& arguments);

// Throws UsageError at a flag's value that makes no sense.
v1::StreamConfig MakeStreamConfig(const AnalyzeArguments& arguments);

}  // namespace mien
