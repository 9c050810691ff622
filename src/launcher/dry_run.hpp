#pragma once

#include <string>

#include "launcher/options/options.hpp"

namespace tutti::launcher {

// Where each rank would run, drawn host by host. No other host is asked, so all are taken to be like this one.
std::string draw_job(Options options);

}  // namespace tutti::launcher
