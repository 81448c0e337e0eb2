#include <atomic>
#include <utility>

#include "client/batch/tables.h"
#include "client/outputs/overlay.h"
#include "core/base/error.h"
#include "python/native/bindings.h"

namespace mien::python {
namespace {

using namespace py::literals;

// What Python sees of work under way on other threads, which never take the GIL.
class Watch {
 public:
  Caller AsCaller() {
    return {.stop_requested = [this] { return stopped.load(); },
            .note =
                [this](const std::string& line) {
                  const std::scoped_lock lock(mutex_);
                  notes_.push_back(line);
                },
            .progress = [this](double share) { progress = share; }};
  }

  py::list TakeNotes() {
    const std::scoped_lock lock(mutex_);
    py::list notes;
    for (const std::string& line : std::exchange(notes_, {})) notes.append(py::bytes(line));
    return notes;
  }

  std::atomic<bool> stopped = false;
  std::atomic<double> progress = 0;

 private:
  std::mutex mutex_;
  std::vector<std::string> notes_;
};

template <typename Value>
py::bytearray TakeBytes(std::vector<Value>& values) {
  const std::vector<Value> taken = std::move(values);
  return {reinterpret_cast<const char*>(taken.data()), taken.size() * sizeof(Value)};
}

// Column by column, so that no more than one is held twice.
py::list TakeTable(TypedTable& table) {
  py::list columns;
  for (TypedColumn& column : table) {
    py::list labels;
    for (const std::string& label : column.labels) labels.append(py::bytes(label));
    const char* type = column.type == CellType::kNumber ? "number" : "integer";
    if (column.type == CellType::kText) type = "text";
    columns.append(py::make_tuple(
        column.name, type,
        column.type == CellType::kText ? TakeBytes(column.codes) : TakeBytes(column.numbers),
        labels));
  }
  return columns;
}

py::dict AnalyzeInputs(const py::dict& settings, Watch& watch) {
  const AnalysisRequest request = RequestOf(settings);
  Tables tables = [&] {
    const py::gil_scoped_release released;
    return AnalyzeToTables(request, watch.AsCaller());
  }();
  py::list sources;
  for (const auto& [name, outcome, failure] : tables.sources) {
    sources.append(py::dict("source"_a = name, "frames"_a = outcome.frames,
                            "frames_with_face"_a = outcome.frames_with_face,
                            "dropped"_a = outcome.dropped, "failure"_a = py::bytes(failure),
                            "overlooked_pixels"_a = outcome.overlooked_pixels,
                            "overlooked_turn_deg"_a = outcome.overlooked_turn_deg));
  }
  return py::dict("results"_a = TakeTable(tables.results), "events"_a = TakeTable(tables.events),
                  "summary"_a = TakeTable(tables.summary), "sources"_a = sources,
                  "model"_a = DescribeModel(tables.layout.model));
}

bool AreLive(const py::dict& settings) {
  return std::ranges::all_of(FindInputs(RequestOf(settings).inputs, std::nullopt).inputs,
                             &Input::is_live);
}

// The last frame before the settings' end.
py::tuple AnnotateLastFrame(const py::dict& settings, Watch& watch) {
  AnalysisRequest request = RequestOf(settings);
  request.needs_landmarks = true;
  v1::FrameResult last;
  Layout layout;
  cv::Mat3b picture;
  {
    const py::gil_scoped_release released;
    Batch batch(request, watch.AsCaller());
    if (batch.inputs().size() != 1 || batch.inputs()[0].is_live())
      throw UsageError("annotate takes one picture, video file or sequence");
    const InputHandlers handlers{.begin = [] {},
                                 .result = [&](const v1::FrameResult& result) { last = result; }};
    InputOutcome outcome;
    try {
      batch.ForEachInput([&](size_t index) { batch.Analyze(index, handlers, outcome); });
      picture = ColourFrames(batch.inputs()[0]).Read(last);
    } catch (const Error& error) {
      throw Error("{}: {}", batch.inputs()[0].name, error.what());
    }
    layout = batch.layout();
  }
  return Annotate(layout, picture, last);
}

}  // namespace

void BindBatches(py::module_& module) {
  py::class_<Watch>(module, "Watch")
      .def(py::init())
      .def("stop", [](Watch& watch) { watch.stopped = true; })
      .def("progress", [](const Watch& watch) { return watch.progress.load(); })
      .def("take_notes", &Watch::TakeNotes);
  module.def("analyze", AnalyzeInputs);
  module.def("are_live", AreLive);
  module.def("annotate", AnnotateLastFrame);
}

}  // namespace mien::python
