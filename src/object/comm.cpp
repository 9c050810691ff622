#include "object/comm.hpp"

#include <fmt/format.h>

#include "object/comm_details.hpp"

namespace tutti {

Comm::Comm() : details{std::make_unique<CommDetails>(index())} {}
Comm::Comm(Predefined place) : Object{place}, details{std::make_unique<CommDetails>(index())} {}
Comm::~Comm() = default;

std::string describe(const Comm& comm) {
  std::string name = comm.details->annotations.name();
  if (!name.empty()) return name;
  if (const AnyHandle window = comm.details->window; window.index != 0) {
    if (const Annotations* annotations = Annotations::of(window)) name = annotations->name();
    return name.empty() ? fmt::format("an unnamed window of {} ranks", comm.size()) : "the window " + name;
  }
  if (comm.is_inter()) {
    return fmt::format("an unnamed intercommunicator of {} and {} ranks", comm.size(), comm.peers->size());
  }
  return fmt::format("an unnamed communicator of {} rank{}", comm.size(), comm.size() == 1 ? "" : "s");
}

}  // namespace tutti
