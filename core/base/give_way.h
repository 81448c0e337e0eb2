#pragma once

namespace mien {

// Set by a thread that runs work which more urgent work may interrupt.
inline thread_local void (*give_way_hook)() = nullptr;

// Long work calls this every millisecond or so, holding no lock. On a server's worker it may pause
// there, to lend its core to a live stream. Elsewhere it does nothing.
inline void GiveWay() {
  if (give_way_hook != nullptr) give_way_hook();
}

}  // namespace mien
