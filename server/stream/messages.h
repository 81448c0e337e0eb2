#pragma once

#include "core/session/messages.h"
#include "server/stream/limits.h"

namespace mien {

v1::Limits ToMessage(const Limits& limits);

}  // namespace mien
