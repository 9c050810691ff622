#pragma once

#include "base/serial.hpp"

namespace tutti::tools {

// Under another launcher, the first rank of each host answers tutti-status. It asks the first of every host, and each
// of those its host's others.

void open_status_desk();

// Any thread may call these, under a lane's lock too.
void on_survey_request(Decoder& note);
void on_survey(Decoder& note);

}  // namespace tutti::tools
