#pragma once

#include "base/serial.hpp"
#include "wire/activity.hpp"

namespace tutti::tools {

// A job that is about to be ended writes its profile and trace by notes, whatever its ranks are doing.

// Has them written, if there are any, and waits a limited time for that.
void salvage_profile();

// Any thread may call this, under a lane's lock too.
void on_salvage_note(wire::Topic topic, Decoder& rest);

}  // namespace tutti::tools
