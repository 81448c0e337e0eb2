#include "common/signals.h"

#include <atomic>
#include <csignal>

namespace mien {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<bool> reload_requested = false;

void Catch(int signal, void (*handler)(int), unsigned flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  sigaction(signal, &action, nullptr);
}

}  // namespace

void CatchStopSignals() {
  // Without SA_RESTART, so that a read from a silent pipe returns.
  for (const int signal : {SIGINT, SIGTERM})
    Catch(signal, [](int) { stop_requested = true; }, SA_RESETHAND);
}

bool StopRequested() { return stop_requested; }

void CatchReloadSignal() {
  Catch(SIGHUP, [](int) { reload_requested = true; }, SA_RESTART);
}

bool TakeReloadRequest() { return reload_requested.exchange(false); }

}  // namespace mien
