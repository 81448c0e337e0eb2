#include <fmt/ranges.h>

#include <map>

#include "common/console.h"
#include "common/csv_row.h"
#include "core/base/error.h"
#include "trainer/cli/commands.h"
#include "trainer/data/number_columns.h"
#include "trainer/learn/sampling.h"
#include "trainer/reduce/pca.h"
#include "trainer/reduce/reductions.h"

namespace mien {
namespace {

struct FittingTable {
  std::vector<std::string> names;
  Matrix samples;
  std::vector<int> classes;
};

FittingTable ReadFittingTable(const Path& path, bool supervised) {
  CsvReader reader(path);
  const NumberColumns numbers(reader, [](const std::string& name) { return name == "label"; });
  const std::vector<size_t>& columns = numbers.indices();
  const size_t label = supervised ? reader.Column("label") : 0;
  FittingTable table;
  for (const size_t column : columns) table.names.push_back(reader.header()[column]);
  std::vector<float> values;
  std::map<std::string, int> classes;
  while (table.classes.empty() || reader.Next()) {
    numbers.Read(reader, values);
    std::string name = supervised ? reader.Text(label) : "all";
    if (name.empty() || (name != "none" && IsMissingValue(name))) reader.FailCell(label, "a class");
    // "1" and "1.0" are one class.
    if (const std::optional<double> number = ParseNumber(name)) name = fmt::format("{}", *number);
    table.classes.push_back(classes.emplace(name, classes.size()).first->second);
  }
  table.samples = Eigen::Map<Matrix>(values.data(), std::ssize(table.classes), std::ssize(columns));
  return table;
}

Projection::Pointer FitTable(FittingTable table, const ReduceArguments& arguments,
                             Reduction method) {
  if (arguments.alternating) {
    if (method != Reduction::kPca) throw UsageError("--alternating is for PCA");
    const SampleBlocks blocks{
        table.samples.rows(), table.samples.cols(), [&](Index first, Index count, Index step) {
          return Matrix(table.samples(Eigen::seqN(first, count, step), Eigen::all));
        }};
    return Projection::Chain({}, FitPca(blocks, {.energy = 1,
                                                 .max_dims = arguments.dims,
                                                 .max_held_values = 0,
                                                 .alternations = 20}));
  }
  if (IsPairwise(method) && table.classes.size() > arguments.max_references) {
    Say(fmt::format("fitting on a seeded sample of {} of the {} rows", arguments.max_references,
                    table.classes.size()));
    const std::vector<int> kept =
        StratifiedSample(table.classes, arguments.max_references, MakeRng(1, 0));
    table.samples = table.samples(kept, Eigen::all).eval();
    table.classes = Pick(table.classes, kept);
  }
  return FitReduction({}, std::move(table.samples), table.classes,
                      {method, arguments.dims, arguments.neighbours, arguments.kernel_scale,
                       arguments.shrinkage, arguments.alpha});
}

}  // namespace

void RunReduce(const ReduceArguments& arguments) {
  const Reduction method = ParseReduction(arguments.method);
  FittingTable table = ReadFittingTable(arguments.fit, IsSupervised(method));
  CsvReader reader(arguments.apply.empty() ? arguments.fit : arguments.apply);
  // By name, so that their order does not matter.
  std::vector<size_t> columns(table.names.size());
  std::ranges::transform(table.names, columns.begin(),
                         [&](const std::string& name) { return reader.Column(name); });
  const Projection::Pointer projection = FitTable(std::move(table), arguments, method);

  const Index dims = Project(projection, Matrix::Zero(1, std::ssize(columns))).cols();
  if (dims < arguments.dims)
    Say(fmt::format("this data gives {} only {} dimension(s)", Name(method), dims));
  std::string text;
  {
    CsvRow header(text);
    for (Index i = 1; i <= dims; ++i) header.Text(fmt::format("dim_{}", i));
  }
  constexpr size_t kBlockRows = 1024;
  for (bool more = true; more;) {
    std::vector<float> values;
    while (values.size() < kBlockRows * columns.size() && (more = reader.Next()))
      ReadNumbers(reader, columns, values);
    if (values.empty()) break;
    const Matrix embedded = Project(
        projection, Eigen::Map<Matrix>(values.data(), std::ssize(values) / std::ssize(columns),
                                       std::ssize(columns)));
    for (const auto& row : embedded.rowwise())
      text += fmt::format("{}\n", fmt::join(row.begin(), row.end(), ","));
  }
  Print(text);
}

}  // namespace mien
