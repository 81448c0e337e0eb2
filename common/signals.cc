#include "common/signals.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace mien {
namespace {

// When the first stop signal came; 0 before that.
std::atomic<int64_t> stop_ms = 0;
std::atomic<bool> reload_requested = false;

void Catch(int signal, void (*handler)(int), unsigned flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  sigaction(signal, &action, nullptr);
}

// `timeout` and service managers signal a process and then its group, so two that come together
// are one request.
void OnStopSignal(int signal) {
  constexpr int64_t kSameRequestMs = 1000;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const int64_t now_ms = 1 + time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  int64_t first_ms = 0;
  if (stop_ms.compare_exchange_strong(first_ms, now_ms) || now_ms - first_ms < kSameRequestMs)
    return;
  Catch(signal, SIG_DFL, 0);
  static_cast<void>(std::raise(signal));
}

}  // namespace

void CatchStopSignals() {
  // Without SA_RESTART, so that a read from a silent pipe returns.
  for (const int signal : {SIGINT, SIGTERM}) Catch(signal, OnStopSignal, 0);
}

bool StopRequested() { return stop_ms != 0; }

void CatchReloadSignal() {
  Catch(SIGHUP, [](int) { reload_requested = true; }, SA_RESTART);
}

bool TakeReloadRequest() { return reload_requested.exchange(false); }

}  // namespace mien
