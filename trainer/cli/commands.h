#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/parallel.h"

// What each of mien-train's commands is told, apart from the flags that fill it in.
namespace mien {

// Shared by `fit` and `study`.
struct TrainingArguments {
  Path manifest;
  Path output;
  Path recipe;
  Path landmarks;
  Path cache;
  std::optional<uint64_t> seed;
  std::vector<std::string> units;
  int threads = AvailableCores();
};

struct FitArguments : TrainingArguments {
  // A model's name or file.
  std::string from;
  bool force = false;
  Path scores;
  std::vector<std::string> group_by;
};

struct StudyArguments : TrainingArguments {
  Path features;
  std::vector<std::string> feature_sets = {"sift", "gabor"};
  std::vector<std::string> reductions;
  double test_share = 0.4;
  size_t folds = 0;
  bool leave_one_out = false;
  std::string fold_column;
};

struct EvaluateArguments {
  // A name or a file.
  std::string model;
  Path manifest;
  std::vector<std::string> group_by;
  std::vector<std::string> units;
  bool as_video = false;
  int threads = AvailableCores();
};

struct ImportArguments {
  std::string format;
  Path folder;
  Path output;
  bool force = false;
};

struct ReduceArguments {
  std::string method;
  Path fit;
  Path apply;
  int dims = 2;
  int neighbours = 12;
  double kernel_scale = 1;
  double shrinkage = 1e-4;
  double alpha = 0.5;
  size_t max_references = 5000;
  bool alternating = false;
};

void RunFit(const FitArguments& arguments);
void RunStudyCommand(const StudyArguments& arguments);
void RunEvaluate(const EvaluateArguments& arguments);
void RunImport(const ImportArguments& arguments);
void RunReduce(const ReduceArguments& arguments);

}  // namespace mien
