#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/biased_lock.hpp"
#include "engine/channel.hpp"
#include "engine/peer_table.hpp"
#include "engine/rail.hpp"
#include "engine/reasons.hpp"
#include "engine/task.hpp"
#include "object/context.hpp"

namespace tutti::engine {

// An independent set of queues, so that threads on different communicators do not meet.
// Everything but `tasks` needs the lock: `const std::lock_guard hold{lane}`.
class alignas(kCacheLine) Lane final : private transport::Sink {
 public:
  using Sink::is_sated;
  explicit Lane(int lane_number) : number{lane_number} {}

  void lock() { lock_.lock(); }
  bool try_lock() { return lock_.try_lock(); }
  void unlock() { lock_.unlock(); }
  bool enter_as_owner() { return lock_.enter_as_owner(); }
  void leave_as_owner() { lock_.leave_as_owner(); }

  // Connects on first use. A channel lives as long as the process.
  Channel& channel(PeerId peer) {
    if (Channel* found = find_channel(peer)) [[likely]]
      return *found;
    return add_channel(peer);
  }
  Channel* find_channel(PeerId peer) const { return channels_.find(peer); }
  const std::vector<std::unique_ptr<Channel>>& channels() const { return channels_.all(); }

  // Handles what has arrived and sends what is queued. True if anything happened.
  bool poll() {
    polls_.store(poll_count() + 1, std::memory_order_relaxed);
    return poll_uncounted();
  }
  // The same for the library's threads.
  bool poll_uncounted();

  // The channels on further cards that run beside this one, and are up.
  std::vector<Channel*> rails_beside(const Channel& channel, bool calls_others = true);

  // They are tried in the order in which they were added, except that one for neighbours comes before the networks.
  void add_transport(transport::Transport& transport, bool is_for_neighbours = false);
  void on_contact_known(PeerId peer);
  // For a process of another job that no communicator holds any longer. Sending to it again connects again.
  void disconnect(PeerId peer);

  bool has_backlog() const { return !to_flush_.empty(); }
  bool is_drained();
  // Adds the descriptors to sleep on. False if a poll is due first.
  bool prepare_to_sleep(std::vector<int>& descriptors);
  void nudge_peers();

  // Grows with every poll of the program's, so that the library's threads can tell whether it is away.
  std::uint32_t poll_count() const { return polls_.load(std::memory_order_relaxed); }

  const int number;
  TaskList tasks;

 private:
  friend class Channel;
  friend class Rail;

  void on_frame(PeerId from, const Header& header, Bytes payload) override { channel(from).receive(header, payload); }
  MutableBytes continuation_target(PeerId from) override { return channel(from).landing_target(); }
  void on_peer_lost(PeerId peer, std::string why) override;
  bool find_detour(PeerId peer, const std::string& why) override;
  void on_peer_starved(PeerId peer) override { channel(peer).expect_answer(); }
  void poll_soon() override;
  PeerId peer_of(ProcessId id) override;

  Channel& slot_for(PeerId peer);
  Channel& add_channel(PeerId peer);
  void connect(Channel& channel);
  void flush_later(Channel& channel);
  bool poll_carriers();
  bool flush_backlogs();
  void apply_losses();

  struct Carrier {
    transport::Transport* transport;
    std::unique_ptr<transport::Endpoint> endpoint;
  };

  BiasedLock lock_;
  std::atomic<std::uint32_t> polls_{};
  int losses_applied_ = 0;
  PeerTable<Channel> channels_;
  std::vector<Carrier> carriers_;  // best first
  std::vector<std::unique_ptr<Rail>> rails_;
  std::vector<transport::Endpoint*> endpoints_;  // of both
  std::vector<Channel*> to_flush_;
  std::vector<Channel*> to_nudge_;
};

// Some lane may have peers to nudge.
inline constinit std::atomic<bool> answers_are_due{false};

// Null until opened.
inline constinit std::array<std::atomic<Lane*>, kLanes> open_lanes{};

// One more than the highest open lane.
inline constinit std::atomic<int> lane_limit{0};

Lane& open_lane(int number);

// Opens the lane on first use. Call it when a communicator is made, so that its early messages are taken in.
inline Lane& lane(int number) {
  Lane* found = open_lanes[number].load(std::memory_order_acquire);
  return found ? *found : open_lane(number);
}
inline Lane& lane_of(Context context) { return lane(context.lane()); }

// Calls `visit` on each open lane, under its lock.
template <class Visit>
void for_each_lane(Visit visit) {
  for (auto& entry : open_lanes) {
    if (Lane* found = entry.load(std::memory_order_acquire)) {
      const std::lock_guard hold{*found};
      visit(*found);
    }
  }
}

}  // namespace tutti::engine
