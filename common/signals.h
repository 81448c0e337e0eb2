#pragma once

namespace mien {

// SIGINT and SIGTERM then only set StopRequested(). Another, a second or more later, ends
// the program at once.
void CatchStopSignals();
bool StopRequested();

// The same for SIGHUP.
void CatchReloadSignal();
bool TakeReloadRequest();

}  // namespace mien
