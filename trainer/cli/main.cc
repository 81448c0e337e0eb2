#include <CLI/CLI.hpp>

#include "common/add_command.h"
#include "common/program.h"
#include "trainer/cli/commands.h"
#include "trainer/reduce/reductions.h"

namespace mien {
namespace {

void AddThreads(CLI::App& command, int& threads) {
  command.add_option("-j,--threads", threads, "Default: one a core")->check(CLI::Range(1, 1024));
}

void AddTrainingFlags(CLI::App& command, TrainingArguments& arguments, const char* output) {
  command.add_option("manifest", arguments.manifest, "CSV of pictures and their AU labels")
      ->required();
  command.add_option("-o,--output", arguments.output, output)->required();
  command.add_option("--recipe", arguments.recipe, "Features, reductions and their settings");
  command.add_option(
      "--landmarks", arguments.landmarks,
      "Bundle to take the detector and face network from. Default: the default bundle");
  command.add_option("--cache", arguments.cache, "Folder that keeps features for later runs");
  command.add_option("--seed", arguments.seed, "Replaces the recipe's");
  AddList(command, "--aus", arguments.units, "Only these AUs, such as 1,2,12");
  AddThreads(command, arguments.threads);
}

void AddFit(CLI::App& app) {
  auto [command, arguments] =
      AddCommand(app, "fit", "Train a model bundle", "fit faces.csv -o lab.mien", RunFit);
  AddTrainingFlags(command, arguments, "The bundle to write");
  command.add_option("--from", arguments.from, "Adapt this model, given by name or as a file")
      ->excludes("--landmarks");
  command.add_flag("--force", arguments.force, "Replace outputs that exist");
  CLI::Option* scores = command.add_option(
      "--scores", arguments.scores, "Write the table of `evaluate` for the cross-validation");
  AddList(command, "--group-by", arguments.group_by, "Split those scores by a column")
      ->needs(scores);
}

void AddEvaluate(CLI::App& app) {
  auto [command, arguments] = AddCommand(app, "evaluate", "Measure a bundle on labelled faces",
                                         "evaluate lab.mien test.csv --group-by site", RunEvaluate);
  command.add_option("model", arguments.model, "Its name or its file")->required();
  command.add_option("manifest", arguments.manifest, "CSV of pictures and their AU labels")
      ->required();
  AddList(command, "--group-by", arguments.group_by, "Also score each value of this column");
  AddList(command, "--aus", arguments.units, "Only these AUs, such as 1,2,12");
  command.add_flag("--as-video", arguments.as_video, "Track and smooth, as a stream is served");
  AddThreads(command, arguments.threads);
}

void AddStudy(CLI::App& app) {
  auto [command, arguments] =
      AddCommand(app, "study", "Compare features and reductions for each AU",
                 "study faces.csv -o study --folds 3", RunStudyCommand);
  AddTrainingFlags(command, arguments, "Folder for the results; a stopped study goes on there");
  CLI::Option* own =
      command.add_option("--features", arguments.features, "CSV of your own feature vectors");
  AddList(command, "--feature-sets", arguments.feature_sets, "Default: sift,gabor")
      ->check(CLI::IsMember({"sift", "gabor", "learned"}))
      ->excludes(own);
  AddList(command, "--reductions", arguments.reductions, ("Default: " + ReductionNames()).c_str());
  CLI::App& split = *command.add_option_group("Split by subject")->require_option(0, 1);
  split
      .add_option("--test-share", arguments.test_share,
                  "Share of subjects to test on. Default: 0.4")
      ->check(CLI::Range(0.01, 0.99));
  split.add_option("--folds", arguments.folds, "Test on each of this many folds")
      ->check(CLI::Range(2, 1000));
  split.add_flag("--leave-one-out", arguments.leave_one_out, "Test on each subject");
  split.add_option("--fold-column", arguments.fold_column, "The manifest's column of folds");
}

void AddImport(CLI::App& app) {
  auto [command, arguments] = AddCommand(app, "import", "Write a manifest for CK+, DISFA or BP4D",
                                         "import disfa DISFA -o disfa.csv", RunImport);
  command.add_option("format", arguments.format, "ck+, disfa or bp4d")->required();
  command.add_option("folder", arguments.folder, "The data set's folder")->required();
  command.add_option("-o,--output", arguments.output, "The manifest to write")->required();
  command.add_flag("--force", arguments.force, "Replace it if it exists");
}

void AddReduce(CLI::App& app) {
  auto [command, arguments] =
      AddCommand(app, "reduce", "Embed the rows of a numeric CSV",
                 "reduce --method lda --dims 2 --fit a.csv --apply b.csv", RunReduce);
  command.add_option("--method", arguments.method, "One of " + ReductionNames())->required();
  command
      .add_option("--fit", arguments.fit,
                  "Rows to learn from, with a `label` column for lda, kda and lsda")
      ->required();
  command.add_option("--apply", arguments.apply, "Rows to embed. Default: those of --fit");
  command.add_flag("--alternating", arguments.alternating, "PCA by alternating least squares");
  command.option_defaults()->always_capture_default();
  command.add_option("--dims", arguments.dims, "Dimensions to keep")->check(CLI::Range(1, 100'000));
  command.add_option("--neighbours", arguments.neighbours, "For lle, lpp and lsda")
      ->check(CLI::Range(1, 1000));
  command
      .add_option("--kernel-scale", arguments.kernel_scale, "Gamma times the mean squared distance")
      ->check(CLI::Range(1e-3, 1e3));
  command.add_option("--shrinkage", arguments.shrinkage, "For lda and kda, in mean variances")
      ->check(CLI::Range(0.0, 1e6));
  command.add_option("--alpha", arguments.alpha, "For lsda")->check(CLI::Range(0.0, 1.0));
  command
      .add_option("--max-references", arguments.max_references,
                  "Kernel and graph methods sample this many rows")
      ->check(CLI::Range(10, 20'000));
}

}  // namespace
}  // namespace mien

int main(int argc, char** argv) {
  return mien::RunProgram(
      "mien-train", "Trains and measures Mien's models", argc, argv, [](CLI::App& app) {
        for (const auto add :
             {mien::AddFit, mien::AddEvaluate, mien::AddStudy, mien::AddImport, mien::AddReduce}) {
          add(app);
        }
        app.require_subcommand(1)->footer("Example:\n  mien-train fit faces.csv -o lab.mien");
      });
}
