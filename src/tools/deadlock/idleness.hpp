#pragma once

#include <cstdint>

#include "os/clock.hpp"

namespace tutti::tools {

// Tells whether this process computes, other than by testing in vain.
class Idleness {
 public:
  // What one thread's tests have cost since it last said so. Hold no lock.
  static os::Nanoseconds cost_of_tests(std::uint32_t tests);

  // Call at each stall.
  void update(os::Nanoseconds spent_on_tests);
  os::Nanoseconds since() const { return busy_at_; }

 private:
  os::Nanoseconds measured_at_ = 0;
  os::Nanoseconds used_then_ = 0;
  os::Nanoseconds excused_ = 0;
  os::Nanoseconds busy_at_ = 0;
};

}  // namespace tutti::tools
