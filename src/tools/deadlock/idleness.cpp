#include "tools/deadlock/idleness.hpp"

#include <utility>

#include "engine/wait.hpp"
#include "os/files.hpp"
#include "tools/python.hpp"

namespace tutti::tools {

os::Nanoseconds Idleness::cost_of_tests(std::uint32_t tests) {
  // Generous for the call and a bare loop around it, and less than nearly any step of real work.
  static const os::Nanoseconds around_each = is_python(os::real_path("/proc/self/exe")) ? 1000 : 200;
  constexpr int kTrials = 64;
  const os::Nanoseconds before = os::read_clock(CLOCK_THREAD_CPUTIME_ID);
  for (int trial = 0; trial < kTrials; ++trial) engine::progress();
  return tests * (2 * (os::read_clock(CLOCK_THREAD_CPUTIME_ID) - before) / kTrials + around_each);
}

void Idleness::update(os::Nanoseconds spent_on_tests) {
  excused_ += spent_on_tests;
  const os::Nanoseconds now = os::now();
  const os::Nanoseconds period = now - measured_at_;
  if (period < os::kSecond) return;
  const os::Nanoseconds used = os::read_clock(CLOCK_PROCESS_CPUTIME_ID);
  const os::Nanoseconds computed = used - std::exchange(used_then_, used) - std::exchange(excused_, 0);
  if (std::exchange(measured_at_, now) == 0 || computed > period / 20) busy_at_ = now;
}

}  // namespace tutti::tools
