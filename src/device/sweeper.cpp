#include "device/sweeper.hpp"

#include <map>
#include <mutex>

#include "base/immortal.hpp"
#include "os/thread.hpp"

namespace tutti::device {
namespace {

constinit std::mutex mutex;
Immortal<std::map<const void*, std::function<void()>>> sweeps;

void run() {
  while (os::nap(200 * os::kMillisecond)) {
    std::unique_lock hold{mutex};
    const auto all = *sweeps;
    hold.unlock();
    for (const auto& [owner, sweep] : all) sweep();
  }
  const std::lock_guard hold{mutex};
  sweeps->clear();
}

}  // namespace

void sweep_regularly(const void* owner, const std::function<void()>& sweep) {
  const std::lock_guard hold{mutex};
  if (sweeps->empty()) os::start_thread("tutti-gpu", run);
  sweeps->try_emplace(owner, sweep);
}

}  // namespace tutti::device
