#include <opencv2/imgproc.hpp>

#include "client/inputs/video_sender.h"
#include "core/base/error.h"
#include "core/media/picture.h"
#include "python/native/bindings.h"

namespace mien::python {
namespace {

// mien/_session.py has checked the type and the strides.
PixelView PixelsOf(const py::buffer_info& array, bool bgr) {
  const bool grey = array.ndim == 2;
  const ssize_t row_bytes = array.shape.at(1) * (grey ? 1 : 3);
  const ssize_t stride = array.shape[0] > 1 ? array.strides[0] : row_bytes;
  const v1::PixelFormat colour = bgr ? v1::PIXEL_FORMAT_BGR : v1::PIXEL_FORMAT_RGB;
  return {.format = grey ? v1::PIXEL_FORMAT_GREY : colour,
          .width = static_cast<uint32_t>(array.shape[1]),
          .height = static_cast<uint32_t>(array.shape[0]),
          .stride = static_cast<uint32_t>(stride),
          .data = {static_cast<const uint8_t*>(array.ptr),
                   static_cast<size_t>(stride * (array.shape[0] - 1) + row_bytes)}};
}

// Frames one at a time, analysed here or by a server. Python lets one thread in at a time.
class FrameSession {
 public:
  FrameSession(const py::dict& settings, bool unrelated,
               std::optional<std::pair<int64_t, int64_t>> resting_us)
      : FrameSession(RequestOf(settings), unrelated, resting_us) {}

  FrameSession(const FrameSession&) = delete;
  FrameSession& operator=(const FrameSession&) = delete;

  const Layout& layout() const { return layout_; }
  const SharedResult& last() const { return last_; }

  py::list Process(const py::buffer& frame, int64_t timestamp_us, bool bgr) {
    const py::buffer_info array = frame.request();
    PixelView pixels = PixelsOf(array, bgr);
    pixels.id = ++frames_;
    pixels.timestamp_us = timestamp_us;
    last_ = local_ ? AnalyzeHere(pixels) : AskServer(pixels);
    return FacesOf(last_);
  }

 private:
  FrameSession(AnalysisRequest request, bool unrelated,
               std::optional<std::pair<int64_t, int64_t>> resting_us) {
    const py::gil_scoped_release released;
    v1::StreamConfig& config = request.config;
    config.set_unrelated_pictures(unrelated);
    if (resting_us) {
      config.mutable_resting()->set_start_us(resting_us->first);
      config.mutable_resting()->set_end_us(resting_us->second);
    }
    if (backend_.emplace(request.connection).is_remote()) {
      remote_ = backend_->Open(config, [this](const v1::FrameResult& result) {
        const std::scoped_lock lock(answer_mutex_);
        answer_ = std::make_shared<v1::FrameResult>(result);
      });
      layout_.model = remote_->info().model();
      return;
    }
    try {
      layout_.model = local_.emplace(backend_->model(), config).model_info();
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
  }

  SharedResult AnalyzeHere(const PixelView& pixels) {
    const py::gil_scoped_release released;
    const auto response = std::make_shared<v1::AnalyzeResponse>();
    local_->Process(pixels, *response);  // NOLINT(bugprone-unchecked-optional-access)
    return {response, response->mutable_results(0)};
  }

  SharedResult AskServer(const PixelView& pixels) {
    Send(pixels);
    while (true) {
      {
        const py::gil_scoped_release released;
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
        remote_->AwaitAnswers(deadline);
        if (SharedResult answer = AnswerTo(pixels.id)) return answer;
        // Nothing else ends the wait early.
        if (std::chrono::steady_clock::now() < deadline) {
          remote_->Finish();
          throw sdk::RpcError({grpc::UNAVAILABLE, "the server has ended the stream"});
        }
      }
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }
  }

  // An answer to a frame that Ctrl-C gave up on may come first.
  SharedResult AnswerTo(uint64_t id) {
    const std::scoped_lock lock(answer_mutex_);
    if (!answer_ || answer_->id() != id) return nullptr;
    if (!answer_->error().empty()) throw Error("{}", answer_->error());
    return answer_;
  }

  // Grey, as the server would make it, is a third of the bytes.
  void Send(const PixelView& pixels) {
    const py::gil_scoped_release released;
    RawFormat format = RawFormat::kGrey;
    if (pixels.format == v1::PIXEL_FORMAT_RGB) format = RawFormat::kRgb;
    if (pixels.format == v1::PIXEL_FORMAT_BGR) format = RawFormat::kBgr;
    const std::string_view bytes(reinterpret_cast<const char*>(pixels.data.data()),
                                 pixels.data.size());
    v1::Picture& picture = *request_.mutable_picture();
    picture.set_id(pixels.id);
    picture.set_timestamp_us(pixels.timestamp_us);
    SetRawPicture(
        WrapRawPicture({format, pixels.width, pixels.height, pixels.stride, bytes}).pixels,
        picture);
    remote_->Send(request_);
  }

  std::optional<Backend> backend_;
  Layout layout_;
  uint64_t frames_ = 0;
  SharedResult last_;
  std::optional<Session> local_;
  v1::AnalyzeRequest request_;
  std::mutex answer_mutex_;
  SharedResult answer_;
  // Last, since its thread writes the answer.
  std::unique_ptr<sdk::Stream> remote_;
};

py::tuple AnnotateLast(const FrameSession& session, const py::buffer& frame, bool bgr) {
  const py::buffer_info array = frame.request();
  const PixelView pixels = PixelsOf(array, bgr);
  const SharedResult& result = session.last();
  if (!result || result->width() != pixels.width || result->height() != pixels.height)
    throw UsageError("annotate takes the frame that was processed last");
  const cv::Mat given(static_cast<int>(pixels.height), static_cast<int>(pixels.width),
                      array.ndim == 2 ? CV_8UC1 : CV_8UC3, array.ptr, pixels.stride);
  cv::Mat picture;
  if (array.ndim == 2 || !bgr)
    cv::cvtColor(given, picture, array.ndim == 2 ? cv::COLOR_GRAY2BGR : cv::COLOR_RGB2BGR);
  return Annotate(session.layout(), picture.empty() ? given : picture, *result);
}

}  // namespace

void BindSession(py::module_& module) {
  py::class_<FrameSession>(module, "FrameSession")
      .def(py::init<const py::dict&, bool, std::optional<std::pair<int64_t, int64_t>>>())
      .def("model",
           [](const FrameSession& session) { return DescribeModel(session.layout().model); })
      .def("process", &FrameSession::Process)
      .def("annotate", AnnotateLast);
}

}  // namespace mien::python
