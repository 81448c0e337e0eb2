#pragma once

#include "tests/fuzz/targets.h"

namespace mien {

// What the HTTP door reads itself: a query, Host, Origin and the subprotocols, a line each, and
// then a WebSocket's message.
FuzzTarget HttpTarget();

}  // namespace mien
