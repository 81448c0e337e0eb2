// Fits one reduction to raw floats and embeds them, for reductions.py. Prints the CPU seconds.

#include <CLI/CLI.hpp>

#include "common/console.h"
#include "common/program.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "trainer/reduce/reductions.h"

namespace mien {
namespace {

struct TimedReduction {
  void Run() {
    const std::string bytes = ReadFile(input);
    const Matrix samples = Eigen::Map<const Matrix>(reinterpret_cast<const float*>(bytes.data()),
                                                    std::ssize(bytes) / 4 / columns, columns);
    std::vector<int> classes(samples.rows());
    std::fill_n(classes.begin(), positives, 1);
    options.method = ParseReduction(method);
    const double start = ThreadCpuSeconds();
    const Projection::Pointer projection = FitReduction({}, samples, classes, options);
    Print(fmt::format("{}\n", ThreadCpuSeconds() - start));
    const Matrix embedded = Project(projection, samples);
    WriteFile(output,
              {reinterpret_cast<const char*>(embedded.data()), sizeof(float) * embedded.size()});
  }

  Path input;
  Path output;
  Index columns = 0;
  int positives = 0;
  std::string method;
  ReductionOptions options;
};

}  // namespace
}  // namespace mien

int main(int argc, char** argv) {
  mien::TimedReduction timed;
  return mien::RunProgram("time_reduction", "Times one reduction", argc, argv, [&](CLI::App& app) {
    app.add_option("input", timed.input)->required();
    app.add_option("output", timed.output)->required();
    app.add_option("columns", timed.columns)->required();
    app.add_option("positives", timed.positives, "The first rows")->required();
    app.add_option("method", timed.method)->required();
    app.add_option("dims", timed.options.dims)->required();
    app.add_option("shrinkage", timed.options.shrinkage)->required();
    app.callback([&] { timed.Run(); });
  });
}
