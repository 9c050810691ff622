#include "tools/watch.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>

#include "tools/deadlock/observer.hpp"
#include "tools/notes.hpp"
#include "tools/profile/salvage.hpp"
#include "tools/replay/choices.hpp"
#include "tools/user_site.hpp"

namespace tutti::tools {
namespace {

constexpr auto kWatchers = static_cast<std::size_t>(Watcher::end);
std::array<std::atomic<decltype(Watch::on_return)>, kWatchers> return_watches;
std::array<std::atomic<decltype(Watch::on_entry)>, kWatchers> entry_watches;
std::array<std::atomic<decltype(Watch::on_transfer)>, kWatchers> transfer_watches;

std::mutex watch_mutex;
std::uint32_t lasting_interests = 0;
std::atomic<bool> sample_wanted{false};
std::optional<CallSite> sample;

void update_interests();

void set_sample(bool wanted, std::optional<CallSite> site) {
  const std::lock_guard hold{watch_mutex};
  sample_wanted = wanted;
  sample = site;
  update_interests();
}

class Tools final : public engine::Observer {
  void on_entry(Call& call) override {
    if (!call.outer) call.caller = user_site(call.caller);
    if (sample_wanted.load(std::memory_order_relaxed)) set_sample(false, CallSite{call.name, call.caller});
    call.note = os::now();
    for (const auto& entry : entry_watches) {
      if (const auto watch = entry.load(); watch && !call.outer)
        watch({call.name, call.caller}, static_cast<os::Nanoseconds>(call.note));
    }
  }
  void on_return(Call& call) override {
    if (call.outer) return;
    for (const auto& entry : return_watches) {
      if (const auto watch = entry.load()) watch({call.name, call.caller}, static_cast<os::Nanoseconds>(call.note));
    }
  }
  void on_transfer(const engine::Event& event) override {
    for (const auto& entry : transfer_watches) {
      if (const auto watch = entry.load()) watch(event);
    }
  }
  void on_stall(const engine::Awaited& awaited, os::Nanoseconds idle_since) override {
    note_stall(awaited, idle_since);
  }
  void on_stall_end() override { note_end_of_stall(); }
  void on_polling(const engine::Awaited& awaited, std::uint32_t tests) override { note_polling(awaited, tests); }
  bool withholds_buffering() override { return replay::withholds_buffering(); }
  int choose_source(const Request& receive, int tag, std::span<const int> senders) override {
    return replay::choose_source(receive, tag, senders);
  }
  void on_abort() override { salvage_profile(); }
  void on_note(Bytes note) override { read_note(note); }
};

// Under the mutex.
void update_interests() {
  static constinit Tools tools;
  const auto any_of = [](const auto& watches) {
    return std::ranges::any_of(watches, [](const auto& entry) { return entry.load() != nullptr; });
  };
  std::uint32_t interests = lasting_interests;
  if (sample_wanted || any_of(return_watches)) interests |= engine::kCallsAreWatched;
  if (any_of(transfer_watches)) interests |= engine::kTransfersAreWatched;
  engine::attach(tools, interests);
}

}  // namespace

std::optional<CallSite> sample_calls(os::Nanoseconds period) {
  static std::mutex one_at_a_time;
  const std::lock_guard turn{one_at_a_time};
  set_sample(true, std::nullopt);
  std::this_thread::sleep_for(std::chrono::nanoseconds{period});
  const std::lock_guard hold{watch_mutex};
  sample_wanted = false;
  update_interests();
  return sample;
}

void start_observing(std::uint32_t interests) {
  const std::lock_guard hold{watch_mutex};
  lasting_interests |= interests;
  update_interests();
}

void set_watch(Watcher watcher, Watch watch) {
  const std::lock_guard hold{watch_mutex};
  return_watches[static_cast<std::size_t>(watcher)] = watch.on_return;
  transfer_watches[static_cast<std::size_t>(watcher)] = watch.on_transfer;
  entry_watches[static_cast<std::size_t>(watcher)] = watch.on_entry;
  update_interests();
}

}  // namespace tutti::tools
