#pragma once

#include "client/batch/batch.h"

// What each of mien's commands is told, apart from the flags that fill it in.
namespace mien {

struct AnalyzeArguments {
  bool has_overlays() const { return !overlay.empty() || !overlay_dir.empty(); }

  // The flags that need no parsing go straight in here. MakeRequest adds the next group.
  AnalysisRequest request;

  std::string start;
  std::string end;
  double fps = 0;
  uint32_t max_faces = 0;
  uint32_t min_face = 0;
  std::vector<std::string> units;
  std::vector<std::string> regions;
  std::vector<std::string> combinations;
  bool live = false;
  bool landmarks = false;
  bool no_smoothing = false;

  Path output;
  Path out_dir;
  // "csv", "jsonl", "openface", or empty to go by the output's name.
  std::string format;
  Path events;
  Path summary;
  Path report;
  Path overlay;
  Path overlay_dir;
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
AnalysisRequest MakeRequest(const AnalyzeArguments& arguments);

}  // namespace mien
