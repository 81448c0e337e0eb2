#pragma once

#include <set>

#include "mien/v1/analysis.grpc.pb.h"
#include "server/service/tokens.h"
#include "server/stream/engine.h"

namespace mien {

class Stream;

// Joins gRPC's callback API to the engine. It must outlive the grpc::Server that it is given to.
class AnalysisService : public v1::AnalysisService::CallbackService {
 public:
  AnalysisService(Engine& engine, Tokens tokens);

  grpc::ServerBidiReactor<v1::AnalyzeRequest, v1::AnalyzeResponse>* Analyze(
      grpc::CallbackServerContext* context) override;
  grpc::ServerUnaryReactor* AnalyzeImage(grpc::CallbackServerContext* context,
                                         const v1::AnalyzeImageRequest* request,
                                         v1::AnalyzeImageResponse* response) override;
  grpc::ServerUnaryReactor* ListModels(grpc::CallbackServerContext* context,
                                       const v1::ListModelsRequest* request,
                                       v1::ListModelsResponse* response) override;

  // Refuses new calls, and ends the streams once their accepted inputs are answered.
  void Drain();
  void EndIdleStreams();

  const Tokens& tokens() const { return tokens_; }

 private:
  class Reactor;

  grpc::Status Authenticate(const grpc::CallbackServerContext& context);
  std::set<std::shared_ptr<Stream>> OpenStreams();

  Engine& engine_;
  Tokens tokens_;
  std::mutex mutex_;
  std::set<std::shared_ptr<Stream>> streams_;
};

}  // namespace mien
