#include "launcher/coordinator/debugger_table.hpp"

#include <algorithm>

// A debugger finds these by name, and learns the record's layout from this file's debugging information.
#pragma GCC visibility push(default)
extern "C" {

struct MPIR_PROCDESC {
  const char* host_name;
  const char* executable_name;
  int pid;
};

[[gnu::used]] MPIR_PROCDESC* MPIR_proctable = nullptr;
[[gnu::used]] int MPIR_proctable_size = 0;
[[gnu::used]] volatile int MPIR_being_debugged = 0;
[[gnu::used]] volatile int MPIR_debug_state = 0;
[[gnu::used]] int MPIR_i_am_starter = 0;
[[gnu::used]] int MPIR_partial_attach_ok = 1;

[[gnu::noinline]] void MPIR_Breakpoint() { asm volatile("" ::: "memory"); }
}
#pragma GCC visibility pop

namespace tutti::launcher {

bool DebuggerTable::is_wanted() { return MPIR_being_debugged != 0; }

void DebuggerTable::expect(const wire::JobDescription& job, const std::vector<wire::Program>& programs) {
  job_ = job;
  for (int end = 0; const wire::Program& program : programs) program_ends_.push_back(end += program.count);
  MPIR_proctable = new MPIR_PROCDESC[job.size]{};
}

void DebuggerTable::add(const Started& news) {
  for (const auto [rank, pid] : news.processes) {
    const std::string& executable =
        news.executables.at(std::ranges::upper_bound(program_ends_, rank) - program_ends_.begin());
    MPIR_proctable[rank] = {job_.host_names[job_.placement.host_of(rank)].c_str(),
                            executables_.insert(executable).first->c_str(), pid};
  }
}

void DebuggerTable::publish() const {
  constexpr int kSpawned = 1;
  MPIR_proctable_size = job_.size;
  MPIR_debug_state = kSpawned;
  MPIR_Breakpoint();
}

}  // namespace tutti::launcher
