#include "engine/lane.hpp"

#include "engine/engine.hpp"
#include "engine/failure.hpp"
#include "engine/peers.hpp"
#include "engine/threads.hpp"
#include "engine/wait.hpp"

namespace tutti::engine {

bool Lane::poll_uncounted() {
  bool worked = poll_carriers();
  if (has_backlog()) [[unlikely]]
    worked |= flush_backlogs();
  if (losses_applied_ != lost_peer_count.load(std::memory_order_relaxed)) [[unlikely]] {
    apply_losses();
    worked = true;
  }
  if (worked) wake_waiters();
  return worked;
}

inline bool Lane::poll_carriers() {
  bool worked = false;
  for (const Carrier& carrier : carriers_) worked |= carrier.endpoint->poll();
  return worked;
}

[[gnu::noinline]] bool Lane::flush_backlogs() {
  bool worked = false;
  // By index, because a completion may queue more.
  for (std::size_t i = 0; i < to_flush_.size();) {
    Channel& queued = *to_flush_[i];
    if (queued.flush()) {
      queued.expect_answer();  // the peer's helper may have stopped looking before these frames came
      worked = true;
    }
    if (queued.has_backlog()) {
      ++i;
      continue;
    }
    queued.queued_for_flush_ = false;
    to_flush_[i] = to_flush_.back();
    to_flush_.pop_back();
    if (to_flush_.empty()) set_reasons(number, kBacklog, false);
  }
  return worked;
}

[[gnu::cold, gnu::noinline]] void Lane::apply_losses() {
  // What a peer sent before it died is still delivered, though others' traffic must not put this off for ever.
  constexpr int kLastPolls = 64;
  const std::vector<PeerId> lost = lost_peers();
  for (int i = 0; i < kLastPolls && poll_carriers(); ++i) {
  }
  while (losses_applied_ < static_cast<int>(lost.size())) {
    const PeerId peer = lost[losses_applied_++];
    slot_for(peer).lose();
    for (const Carrier& carrier : carriers_) carrier.endpoint->disconnect(peer);
    announce_loss(*this, peer);
  }
}

void Lane::flush_later(Channel& channel) {
  if (to_flush_.empty()) set_reasons(number, kBacklog, true);
  to_flush_.push_back(&channel);
  channel.expect_answer();
}

Channel& Lane::slot_for(PeerId peer) {
  const auto index = static_cast<std::size_t>(peer);
  if (index >= channels_.size()) channels_.resize(index + 1);
  if (!channels_[index]) channels_[index] = std::make_unique<Channel>(*this, peer);
  return *channels_[index];
}

[[gnu::cold]] Channel& Lane::add_channel(PeerId peer) {
  Channel& added = slot_for(peer);
  if (!is_lost(peer)) connect(added);
  return added;
}

void Lane::connect(Channel& channel) {
  for (const Carrier& carrier : carriers_) {
    if (transport::Link* link = carrier.endpoint->find(channel.peer)) return channel.attach(link);
    if (&carrier == &carriers_.front()) continue;  // shared memory has no addresses
    const auto contact = find_contact(channel.peer, carrier.transport->name());
    if (!contact) return;
    if (!contact->address.empty()) return channel.attach(&carrier.endpoint->connect(channel.peer, *contact));
  }
  lose_peer(channel.peer, "It has no transport in common with this rank. Check TUTTI_TRANSPORTS on both hosts.");
}

void Lane::add_transport(transport::Transport& transport) {
  carriers_.push_back({&transport, transport.open(number, *this)});
}

void Lane::on_contact_known(PeerId peer) {
  const auto index = static_cast<std::size_t>(peer);
  if (index >= channels_.size() || !channels_[index] || channels_[index]->link_ || channels_[index]->lost_) return;
  connect(*channels_[index]);
  poll_uncounted();
}

void Lane::disconnect(PeerId peer) {
  Channel& parted = slot_for(peer);
  if (parted.has_backlog()) parted.flush();
  if (parted.has_backlog()) return;  // in use again
  parted.attach(nullptr);
  for (const Carrier& carrier : carriers_) carrier.endpoint->disconnect(peer);
}

bool Lane::is_drained() {
  bool drained = !has_backlog();
  for (const Carrier& carrier : carriers_) drained = drained && carrier.endpoint->drained();
  return drained;
}

bool Lane::prepare_to_sleep(std::vector<int>& descriptors) {
  bool may_sleep = true;
  for (const Carrier& carrier : carriers_) {
    if (carrier.endpoint->descriptor() < 0) continue;
    descriptors.push_back(carrier.endpoint->descriptor());
    may_sleep &= carrier.endpoint->may_sleep();
  }
  return may_sleep;
}

void Lane::nudge_peers() {
  for (Channel* queued : to_flush_) queued->expect_answer();
  for (Channel* awaited : to_nudge_) {
    awaited->answer_expected_ = false;
    if (awaited->link_) awaited->link_->nudge();
  }
  to_nudge_.clear();
}

void Lane::on_peer_lost(PeerId peer, std::string why) { lose_peer(peer, why); }

void Lane::poll_soon() {
  frames_held.store(true, std::memory_order_relaxed);
  rouse_watcher();
}

PeerId Lane::peer_of(ProcessId id) { return peer_id(id); }

}  // namespace tutti::engine
