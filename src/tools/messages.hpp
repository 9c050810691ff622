// The engine's messages of Kind::tools.
#pragma once

#include "engine/lane.hpp"

namespace tutti::tools {

enum class Subject { note, message_claim, collective_claim, completion, completion_taken, end };

// Runs under the lane's lock.
using MessageReader = void (*)(PeerId from, Bytes body);
void set_reader(Subject subject, MessageReader reader);

// Hold the channel's lane.
void send_message(engine::Channel& to, Subject subject, Bytes body);

}  // namespace tutti::tools
