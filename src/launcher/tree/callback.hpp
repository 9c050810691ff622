// Daemons whose agent gives them no line of their own call mpiexec back: those of one Slurm step, and those of PBS.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "launcher/tree/event_loop.hpp"
#include "os/descriptor.hpp"
#include "wire/proof.hpp"

namespace tutti::launcher {

// Listens for as long as it exists. A caller must prove that it has read the invitation.
class Callbacks {
 public:
  using Handler = std::function<void(std::string_view host, os::Descriptor line)>;

  Callbacks();
  Callbacks(const Callbacks&) = delete;
  ~Callbacks();

  // One line, with a secret.
  std::string invitation() const;
  // The same in a file under the user's home, which only the user can read and which goes with this object.
  const std::string& invitation_file();

  void watch(EventLoop& loop, const Handler& handler);

 private:
  struct Caller {
    os::Descriptor line;
    wire::Challenge challenge;
    std::string said;
    os::Nanoseconds deadline;
  };

  void admit();
  void hear(Caller& caller, const Handler& handler) const;

  os::Descriptor listener_;
  int port_ = 0;
  const wire::Secret secret_;
  std::string file_;
  std::list<Caller> callers_;
};

// The daemon's side. `host` is its name in the job.
os::Descriptor call_back(std::string_view invitation, std::string_view host);

}  // namespace tutti::launcher
