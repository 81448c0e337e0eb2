#include <opencv2/imgproc.hpp>

#include "client/cli/commands.h"
#include "client/cli/mien_main.h"
#include "client/outputs/annotation.h"
#include "common/credentials.h"
#include "common/program.h"
#include "core/base/error.h"
#include "python/native/bindings.h"

namespace mien::python {
namespace {

void Raise(const char* type, const std::exception& error) {
  // A file's name need not be UTF-8.
  const py::object message =
      py::bytes(HideCredentials(error.what())).attr("decode")("utf-8", "backslashreplace");
  PyErr_SetObject(py::module_::import("mien._errors").attr(type).ptr(), message.ptr());
}

void Translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const UsageError& error) {
    Raise("UsageError", error);
  } catch (const sdk::RpcError& error) {
    Raise(error.code() == grpc::INVALID_ARGUMENT ? "UsageError" : "ServerError", error);
  } catch (const Error& error) {
    Raise("Error", error);
  }
}

int RunMain(std::vector<std::string> words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return MienMain(static_cast<int>(words.size()), argv.data());
}

}  // namespace

AnalysisRequest RequestOf(const py::dict& settings) {
  const auto read = [&]<typename Value>(const char* name, Value& value) {
    if (!settings.contains(name)) return;
    if constexpr (std::is_same_v<Value, Path>) {
      value = settings[name].cast<std::string>();
    } else {
      value = settings[name].cast<Value>();
    }
  };
  AnalyzeArguments arguments;
  AnalysisRequest& request = arguments.request;
  ConnectionOptions& connection = request.connection;
  read("inputs", request.inputs);
  read("model", connection.model);
  read("server", connection.server);
  read("tls", connection.tls);
  read("insecure", connection.insecure);
  read("tls_ca", connection.tls_ca);
  read("tls_cert", connection.tls_cert);
  read("tls_key", connection.tls_key);
  read("token_file", connection.token_file);
  read("retry_seconds", connection.retry_seconds);
  read("aus", arguments.units);
  read("max_faces", arguments.max_faces);
  read("min_face", arguments.min_face);
  read("regions", arguments.regions);
  read("region_table", request.regions);
  read("no_smoothing", arguments.no_smoothing);
  read("landmarks", arguments.landmarks);
  read("start", arguments.start);
  read("end", arguments.end);
  read("fps", arguments.fps);
  read("sequence", request.sequence_fps);
  read("neutral", request.neutral);
  read("combine", arguments.combinations);
  read("format", arguments.format);
  read("jobs", request.jobs);
  read("camera_size", request.camera.size);
  read("camera_fps", request.camera.frames_per_second);
  read("camera_format", request.camera.format);
  read("camera_ca", request.camera.ca_file);
  read("camera_insecure", request.camera.insecure);
  return MakeRequest(arguments);
}

py::dict DescribeModel(const v1::ModelInfo& model) {
  using namespace py::literals;
  py::dict names;
  py::dict thresholds;
  for (const v1::ActionUnitInfo& unit : model.action_units()) {
    names[py::int_(unit.number())] = unit.name();
    thresholds[py::int_(unit.number())] = unit.threshold();
  }
  return py::dict("name"_a = model.name(), "checksum"_a = model.checksum(), "au_names"_a = names,
                  "thresholds"_a = thresholds);
}

py::tuple Annotate(const Layout& layout, const cv::Mat3b& picture, const v1::FrameResult& result) {
  cv::Mat3b drawn;
  cv::cvtColor(
      Annotator(layout, picture.size(), std::max(1, result.faces_size())).Draw(picture, result),
      drawn, cv::COLOR_BGR2RGB);
  return py::make_tuple(drawn.rows, drawn.cols, py::bytes(drawn.ptr<char>(), drawn.total() * 3));
}

}  // namespace mien::python

PYBIND11_MODULE(native, module) {
  using namespace mien::python;
  mien::KeepLibrariesOnOneThread();
  py::register_local_exception_translator(Translate);
  module.def("version", mien::Version);
  module.def("main", RunMain, py::call_guard<py::gil_scoped_release>());
  BindBatches(module);
  BindFaces(module);
  BindSession(module);
}
