#include <poll.h>
#include <sys/eventfd.h>

#include <vector>

#include "engine/directory.hpp"
#include "engine/failure.hpp"
#include "engine/lane.hpp"
#include "engine/observer.hpp"
#include "engine/threads.hpp"
#include "engine/wait.hpp"
#include "os/thread.hpp"

namespace tutti::engine {
namespace {

constexpr int kTickMilliseconds = 1;

int wake_descriptor = -1;
bool is_watching = false;
std::atomic<bool> has_network{false};

class Watcher final : bootstrap::Listener {
 public:
  void run() {
    BiasedLock::never_own();
    bootstrap::Client& client = bootstrap::client();
    while (!os::threads_must_end()) {
      descriptors_ = {wake_descriptor, client.descriptor()};
      const int timeout = has_network ? attend_lanes() : -1;
      watched_.clear();
      for (const int descriptor : descriptors_) watched_.push_back({.fd = descriptor, .events = POLLIN});
      poll(watched_.data(), watched_.size(), timeout);
      eventfd_t ignored = 0;
      if (watched_[0].revents != 0) eventfd_read(wake_descriptor, &ignored);
      if (watched_[1].revents != 0) client.serve(*this);
    }
    is_watching = false;
  }

 private:
  // Polls the lanes that the program has left alone. Returns how long to sleep.
  int attend_lanes() {
    int timeout = -1;
    watcher_has_network = false;
    for (auto& entry : open_lanes) {
      Lane* lane = entry.load();
      if (!lane) continue;
      // Sleeping on sockets that the program is polling would wake us for each of its packets.
      const bool in_use = std::exchange(polls_seen_[lane->number], lane->poll_count()) != lane->poll_count();
      std::unique_lock hold{*lane, std::defer_lock};
      if ((in_use && sleeping_threads == 0) || !hold.try_lock()) {
        if (timeout != 0) timeout = kTickMilliseconds;
        continue;
      }
      watcher_has_network = true;
      if (lane->poll_uncounted() || !lane->prepare_to_sleep(descriptors_)) timeout = 0;
    }
    return timeout;
  }

  void on_address(int world_rank, std::string record) override {
    learn_addresses(PeerId{world_rank}, std::move(record));
  }
  void on_rank_lost(int world_rank) override { lose_peer(PeerId{world_rank}, "It has died."); }
  void on_note(Bytes note) override {
    if (Observer* tools = observer) tools->on_note(note);
  }

  std::array<std::uint32_t, kLanes> polls_seen_{};
  std::vector<int> descriptors_;
  std::vector<pollfd> watched_;
};

}  // namespace

void start_watcher(bool watches_network) {
  if (watches_network) has_network = true;
  if (is_watching) return wake_watcher();
  if (wake_descriptor < 0) wake_descriptor = os::Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)}.release();
  if (wake_descriptor < 0) fail_with_errno("make an eventfd");
  os::start_thread(
      "tutti-watcher", [] { Watcher{}.run(); }, wake_watcher);
  is_watching = true;
}

void wake_watcher() {
  watcher_has_network = false;
  eventfd_write(wake_descriptor, 1);
}

void hand_network_to_watcher() {
  if (has_network.load(std::memory_order_relaxed)) wake_watcher();
}

}  // namespace tutti::engine
