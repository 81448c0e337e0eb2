#include "server/http/calls.h"

#include "common/tables/result_rows.h"
#include "server/http/json.h"
#include "server/stream/image_call.h"
#include "server/stream/stream.h"

namespace mien {
namespace {

// The command line's CSV. It has no landmarks, which a page asks for only to draw them.
class CsvMaker {
 public:
  CsvMaker(const std::string& name, const v1::Options& options) : source_{.name = name} {
    for (const v1::Region& region : options.regions()) source_.regions.push_back(region.name());
  }

  std::string Header(const v1::ModelInfo& model) {
    return text_.emplace(Layout{.model = model, .regions = !source_.regions.empty()}).header();
  }

  void Append(const v1::FrameResult& result, std::string& csv) const {
    if (text_ && result.error().empty()) text_->Append(source_, result, csv);
  }

 private:
  ResultSource source_;
  std::optional<ResultText> text_;
};

class PictureBody final : public Recipient {
 public:
  PictureBody(std::shared_ptr<ImageCall> call, v1::Options options)
      : call_(std::move(call)), options_(std::move(options)) {}

  bool Expect(size_t bytes, bool /*is_text*/) override {
    return call_->Expect(static_cast<int64_t>(bytes));
  }

  void OnMessage(std::string bytes, bool /*is_text*/) override {
    v1::AnalyzeImageRequest request;
    request.mutable_options()->Swap(&options_);
    request.mutable_picture()->set_encoded(std::move(bytes));
    call_->OnRead(Incoming<v1::AnalyzeImageRequest>::Parsed(std::move(request)));
  }

  void OnLost() override { call_->OnCancelled(); }

 private:
  std::shared_ptr<ImageCall> call_;
  v1::Options options_;
};

// The socket keeps it until End.
class SocketCall final : public Recipient, public Transport {
 public:
  SocketCall(SocketQuery query, std::shared_ptr<WebSocket> socket)
      : query_(std::move(query)), socket_(std::move(socket)) {}

  void Start(Engine& engine, const Caller& caller) {
    stream_ = std::make_shared<Stream>(engine, caller, *this);
    stream_->Start();
  }

  bool Expect(size_t bytes, bool is_text) override {
    // Parsing JSON takes several times its size, which only this bounds.
    constexpr size_t kLongestText = 16 << 20;
    if (!is_text || bytes <= kLongestText) return stream_->Expect(static_cast<int64_t>(bytes));
    stream_->Refuse({Ending::kResourceExhausted,
                     fmt::format("a text message is over the limit of {} bytes; send it as binary",
                                 kLongestText)});
    return false;
  }

  void OnMessage(std::string bytes, bool is_text) override {
    // WebSocket has no half-close, so an empty message stands for it.
    if (bytes.empty()) return stream_->OnRead(std::nullopt);
    const int64_t size = std::ssize(bytes);
    stream_->OnRead(Incoming<v1::AnalyzeRequest>{
        size, [this, bytes = std::move(bytes), is_text] {
          v1::AnalyzeRequest request = ReadSocketMessage(bytes, is_text);
          // Only the first, before anything is written.
          if (query_.csv && !csv_) csv_.emplace(*query_.csv, request.config().options());
          return request;
        }});
  }

  void OnLost() override { stream_->OnCancelled(); }

  void BeginRead() override { socket_->Read(); }

  void BeginWrite(const v1::AnalyzeResponse& response) override {
    const bool goes_on = query_.frames_before + query_.time_before_us + query_.first_face_id > 0;
    socket_->Write(goes_on ? Text(CountedOn(response)) : Text(response),
                   [stream = stream_](bool ok) { stream->OnWritten(ok); });
  }

  void Abort() override { socket_->Abort(); }

  void End(const Ending& ending) override {
    // WebSocket leaves the codes from 4000 to applications. Its reason is too short for a message.
    constexpr uint16_t kNormal = 1000;
    constexpr uint16_t kOwnCodes = 4000;
    // Closing may destroy this object.
    const std::shared_ptr<WebSocket> socket = socket_;
    if (ending.code == Ending::kOk) return socket->Close(kNormal, "", "");
    socket->Close(kOwnCodes + ending.code, std::string(ending.name()),
                  ErrorJson(ending.name(), ending.message));
  }

 private:
  v1::AnalyzeResponse CountedOn(v1::AnalyzeResponse response) const {
    // A client's own times may be anything, so the sum may wrap.
    const auto later = [this](int64_t us) {
      return static_cast<int64_t>(static_cast<uint64_t>(us) + query_.time_before_us);
    };
    for (v1::FrameResult& result : *response.mutable_results()) {
      // A packet that could not be decoded is no frame.
      if (result.id() == 0 && !result.error().empty()) continue;
      result.set_id(result.id() + query_.frames_before);
      result.set_timestamp_us(later(result.timestamp_us()));
      for (v1::Face& face : *result.mutable_faces()) face.set_id(face.id() + query_.first_face_id);
    }
    for (v1::Episode& episode : *response.mutable_episodes()) {
      episode.set_face_id(episode.face_id() + query_.first_face_id);
      episode.set_onset_us(later(episode.onset_us()));
      episode.set_peak_us(later(episode.peak_us()));
      episode.set_offset_us(later(episode.offset_us()));
    }
    return response;
  }

  std::string Text(const v1::AnalyzeResponse& response) {
    if (!csv_) return ToJson(response);
    std::string csv = response.has_info() ? csv_->Header(response.info().model()) : "";
    for (const v1::FrameResult& result : response.results()) csv_->Append(result, csv);
    return ToJson(response, csv);
  }

  SocketQuery query_;
  std::shared_ptr<WebSocket> socket_;
  std::shared_ptr<Stream> stream_;
  std::optional<CsvMaker> csv_;
};

}  // namespace

HttpResponse ErrorResponse(const Ending& ending) {
  static const std::map<Ending::Code, int> kStatuses = {
      {Ending::kCancelled, 400},        {Ending::kInvalidArgument, 400},
      {Ending::kUnauthenticated, 401},  {Ending::kNotFound, 404},
      {Ending::kDeadlineExceeded, 408}, {Ending::kResourceExhausted, 413},
      {Ending::kUnavailable, 503}};
  const auto status = kStatuses.find(ending.code);
  HttpResponse response =
      ErrorResponse(status == kStatuses.end() ? 500 : status->second, ending.name(),
                    ending.code == Ending::kCancelled ? "the body broke off" : ending.message);
  if (ending.code == Ending::kUnauthenticated)
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (ending.code == Ending::kUnavailable) response.headers.emplace_back("Retry-After", "1");
  return response;
}

void ServeImage(Engine& engine, const Caller& caller, ImageQuery query, Exchange& exchange,
                Responder respond) {
  auto call = std::make_shared<ImageCall>(
      engine, caller,
      [query, respond = std::move(respond)](const Ending& ending,
                                            const v1::AnalyzeImageResponse& response) {
        if (ending.code != Ending::kOk) return respond(ErrorResponse(ending));
        std::string csv;
        if (query.csv) {
          CsvMaker maker(*query.csv, query.options);
          csv = maker.Header(response.info().model());
          // The command line counts a picture as frame 1.
          v1::FrameResult result = response.result();
          result.set_id(1);
          maker.Append(result, csv);
        }
        respond({200, "application/json", ToJson(response, csv) + "\n"});
      });
  if (call->Start())
    exchange.ReadBody(std::make_shared<PictureBody>(call, std::move(query.options)));
}

std::shared_ptr<Recipient> ServeStream(Engine& engine, const Caller& caller, SocketQuery query,
                                       std::shared_ptr<WebSocket> socket) {
  auto call = std::make_shared<SocketCall>(std::move(query), std::move(socket));
  call->Start(engine, caller);
  return call;
}

}  // namespace mien
