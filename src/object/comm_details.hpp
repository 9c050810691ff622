#pragma once

#include <memory>
#include <string>

#include "object/annotations.hpp"
#include "object/comm.hpp"
#include "object/info.hpp"

namespace tutti {

namespace comm {
struct Topology;
}

struct CommDetails {
  explicit CommDetails(HandleIndex comm) : annotations{{ObjectKind::comm, comm}} {}

  Annotations annotations;
  Hints hints;
  AnyHandle window;  // for which it is the hidden communicator, if any
  std::atomic<int> acknowledged_losses{0};
  std::shared_ptr<const comm::Topology> topology;  // null if there is none
  std::unique_ptr<Extension> registration;         // undoes what comm/ set up in the layers between
};

// For messages: the name, or else something like "an unnamed communicator of 4 ranks".
std::string describe(const Comm& comm);

}  // namespace tutti
