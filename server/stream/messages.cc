#include "server/stream/messages.h"

namespace mien {

v1::Limits ToMessage(const Limits& limits) {
  v1::Limits message;
  message.set_message_bytes(limits.message_bytes);
  message.set_pixels(limits.pixels);
  message.set_faces(limits.faces);
  message.set_inputs_in_flight(limits.inputs_in_flight);
  message.set_idle_seconds(limits.idle_seconds);
  return message;
}

}  // namespace mien
