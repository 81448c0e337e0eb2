#pragma once

#include <grpcpp/client_context.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

namespace mien::sdk {

// Cancels the calls that wait for a silent server, once the program wants to stop. A call whose
// server still answers is left to finish. Any thread may use it.
class Canceller {
 public:
  using Clock = std::chrono::steady_clock;

  // One call, which waits from the start.
  class Watch {
   public:
    // Without a canceller, nothing is cancelled.
    Watch(std::shared_ptr<Canceller> canceller, grpc::ClientContext& context);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    void StartWaiting() { waiting_since_ = Clock::now(); }
    void StopWaiting() { waiting_since_ = Clock::time_point::max(); }
    // Throws RpcError unless the call succeeded.
    void Check(const grpc::Status& status) const;

   private:
    friend class Canceller;

    std::shared_ptr<Canceller> canceller_;
    grpc::ClientContext& context_;
    std::atomic<Clock::time_point> waiting_since_ = Clock::now();
    std::atomic<bool> cancelled_ = false;
  };

  explicit Canceller(std::function<bool()> should_stop);
  ~Canceller();

 private:
  void Run();

  std::function<bool()> should_stop_;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool ending_ = false;
  std::set<Watch*> watches_;
  std::thread thread_;
};

}  // namespace mien::sdk
