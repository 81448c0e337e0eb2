#pragma once

#include "core/session/session_setup.h"
#include "mien/client.h"

namespace mien {

// A Session in this process, behind the interface of a call to a server. A live one has a thread
// and a queue, and drops frames as the server would. Any other works inside Send.
std::unique_ptr<sdk::Stream> OpenLocalStream(ModelHandle model, const v1::StreamConfig& config,
                                             const SessionSetup& setup, sdk::ResultHandler handle);

}  // namespace mien
