#include "server/service/analysis_service.h"

#include "server/stream/image_call.h"
#include "server/stream/stream.h"

namespace mien {
namespace {

TransitMeter::Report ReportTo(const std::shared_ptr<Call>& call) {
  return [weak = std::weak_ptr(call)](int64_t bytes, bool sure) {
    // The count takes in HTTP/2's and TLS's framing, and what refused calls sent.
    constexpr int64_t kMarginBytes = 4 << 20;
    const std::shared_ptr<Call> reader = weak.lock();
    const int64_t least = bytes - bytes / 16 - kMarginBytes;
    if (reader && reader->ExpectAbout(bytes) && sure) reader->CutIfTooLarge(least);
  };
}

class StreamReactor : public RawReactor, public Transport {
 public:
  StreamReactor(Engine& engine, TransitMeter& meter, grpc::CallbackServerContext& context,
                const Peer& peer, Caller caller)
      : context_(context),
        stream_(std::make_shared<Stream>(engine, std::move(caller), *this)),
        reader_(meter, peer.address, ReportTo(stream_)) {
    stream_->Start();
  }

  void OnReadDone(bool ok) override {
    reader_.EndRead(ok ? request_.Length() : 0);
    stream_->OnRead(ok ? ToIncoming<v1::AnalyzeRequest>(request_) : Incoming<v1::AnalyzeRequest>());
  }
  void OnWriteDone(bool ok) override { stream_->OnWritten(ok); }
  void OnCancel() override { stream_->OnCancelled(); }
  void OnDone() override { delete this; }

  void BeginRead() override {
    reader_.BeginRead();
    StartRead(&request_);
  }
  void BeginWrite(const v1::AnalyzeResponse& response) override {
    response_ = ToBytes(response);
    StartWrite(&response_);
  }
  void Abort() override { context_.TryCancel(); }
  void End(const Ending& ending) override {
    reader_.Discard();
    Finish(ToStatus(ending));
  }

 private:
  grpc::CallbackServerContext& context_;
  std::shared_ptr<Stream> stream_;
  TransitMeter::Reader reader_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
};

class ImageReactor : public RawReactor {
 public:
  ImageReactor(Engine& engine, TransitMeter& meter, const Peer& peer, Caller caller)
      : call_(std::make_shared<ImageCall>(engine, std::move(caller),
                                          std::bind_front(&ImageReactor::End, this))),
        reader_(meter, peer.address, ReportTo(call_)) {
    if (!call_->Start()) return;
    const std::scoped_lock lock(mutex_);
    if (has_ended_) return;
    reader_.BeginRead();
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    reader_.EndRead(ok ? request_.Length() : 0);
    ok ? call_->OnRead(ToIncoming<v1::AnalyzeImageRequest>(request_)) : call_->OnCancelled();
  }
  void OnCancel() override { call_->OnCancelled(); }
  void OnDone() override { delete this; }

 private:
  void End(const Ending& ending, const v1::AnalyzeImageResponse& response) {
    {
      const std::scoped_lock lock(mutex_);
      has_ended_ = true;
    }
    reader_.Discard();
    if (ending.code != Ending::kOk) return Finish(ToStatus(ending));
    response_ = ToBytes(response);
    StartWriteAndFinish(&response_, {}, grpc::Status::OK);
  }

  std::shared_ptr<ImageCall> call_;
  TransitMeter::Reader reader_;
  // The engine may end the call before its read has begun.
  std::mutex mutex_;
  bool has_ended_ = false;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
};

}  // namespace

AnalysisService::AnalysisService(Engine& engine, TransitMeter& meter, Queries& queries) {
  using Context = grpc::CallbackServerContext;
  const auto serve = [&](const char* path,
                         const std::function<RawReactor*(Context&, const Peer&, Caller)>& start) {
    Serve(path, [&engine, start](Context& context) {
      const Peer peer = PeerOf(context);
      std::optional<Caller> caller = engine.Authenticate(peer);
      return caller ? start(context, peer, *std::move(caller))
                    : NewRefusal(Ending::Unauthenticated());
    });
  };
  serve("/mien.v1.AnalysisService/Analyze", [&](Context& context, const Peer& peer, Caller caller) {
    return new StreamReactor(engine, meter, context, peer, std::move(caller));
  });
  serve("/mien.v1.AnalysisService/AnalyzeImage", [&](Context&, const Peer& peer, Caller caller) {
    return new ImageReactor(engine, meter, peer, std::move(caller));
  });
  serve("/mien.v1.AnalysisService/ListModels", [&](Context&, const Peer& peer, const Caller&) {
    return queries.Start(peer, [&engine](const std::string&) {
      return Queries::Answer{engine.ListModels().SerializeAsString()};
    });
  });
}

}  // namespace mien
