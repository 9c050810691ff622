#pragma once

#include "launcher/options/options.hpp"

// The three lives of the mpiexec executable. Each returns its exit status.
namespace tutti::launcher {

int run_job(Options options);
// Spawns for a process that no mpiexec started, which is on standard input.
int run_for_parent();
// A daemon on another host, whose parent is on standard input and output.
int run_daemon();
// The same for those that call back.
int run_daemon_of_step();
int run_invited_daemon(const std::string& invitation_file, const std::string& host);

}  // namespace tutti::launcher
