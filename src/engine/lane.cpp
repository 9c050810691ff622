#include "engine/lane.hpp"

#include "base/report.hpp"
#include "bootstrap/bootstrap.hpp"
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
  for (transport::Endpoint* endpoint : endpoints_) worked |= endpoint->poll();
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
    for (const auto& rail : rails_) rail->lose(peer);
    for (transport::Endpoint* endpoint : endpoints_) endpoint->disconnect(peer);
    announce_loss(*this, peer);
  }
}

void Lane::flush_later(Channel& channel) {
  if (to_flush_.empty()) set_reasons(number, kBacklog, true);
  to_flush_.push_back(&channel);
  channel.expect_answer();
}

Channel& Lane::slot_for(PeerId peer) {
  Channel* const found = channels_.find(peer);
  return found ? *found : channels_.add(peer, std::make_unique<Channel>(*this, peer));
}

[[gnu::cold]] Channel& Lane::add_channel(PeerId peer) {
  Channel& added = slot_for(peer);
  if (!is_lost(peer)) connect(added);
  return added;
}

void Lane::connect(Channel& channel) {
  for (const Carrier& carrier : carriers_) {
    if (transport::Link* link = carrier.endpoint->find(channel.peer)) return channel.attach(link);
  }
  for (const Carrier& carrier : std::span{carriers_}.subspan(1)) {  // shared memory has no addresses
    const auto contact = find_contact(channel.peer, carrier.transport->name());
    if (!contact) return;
    if (carrier.endpoint->can_reach(channel.peer, *contact))
      return channel.attach(&carrier.endpoint->connect(channel.peer, *contact));
  }
  lose_peer(channel.peer, "It has no transport in common with this rank. Check TUTTI_TRANSPORTS on both hosts.");
}

bool Lane::find_detour(PeerId peer, const std::string& why) {
  Channel& channel = slot_for(peer);
  const transport::Transport& last = *carriers_.back().transport;
  if (!channel.link_ || &channel.link_->transport == &last ||
      find_contact(peer, last.name()).value_or(transport::Contact{}).address.empty())
    return false;
  if (bootstrap::is_first_to_say("detour"))
    report(fmt::format("goes on over {}, which may be slower, since it cannot reach {} otherwise", last.name(),
                       describe(peer)),
           why);
  shun_path(peer, channel.link_->transport.name());
  connect(channel);
  return true;
}

std::vector<Channel*> Lane::rails_beside(const Channel& channel, bool calls_others) {
  std::vector<Channel*> channels;
  for (const auto& rail : rails_) {
    if (!channel.link_ || &rail->main != &channel.link_->transport) continue;
    if (calls_others) rail->call(channel.peer);
    if (Channel* beside = rail->channel_to(channel.peer)) channels.push_back(beside);
  }
  return channels;
}

void Lane::add_transport(transport::Transport& transport, bool is_for_neighbours) {
  const auto added = carriers_.insert(is_for_neighbours ? carriers_.begin() + 1 : carriers_.end(),
                                      {&transport, transport.open(number, *this)});
  endpoints_.push_back(added->endpoint.get());
  for (std::size_t index = 0; index < transport.rails.size(); ++index)
    endpoints_.push_back(rails_.emplace_back(std::make_unique<Rail>(*this, transport, index))->endpoint.get());
}

void Lane::on_contact_known(PeerId peer) {
  Channel* const waiting = channels_.find(peer);
  if (!waiting || waiting->link_ || waiting->lost_) return;
  connect(*waiting);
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
  for (transport::Endpoint* endpoint : endpoints_) drained = drained && endpoint->drained();
  return drained;
}

bool Lane::prepare_to_sleep(std::vector<int>& descriptors) {
  bool may_sleep = true;
  for (transport::Endpoint* endpoint : endpoints_) {
    if (endpoint->descriptor() < 0) continue;
    descriptors.push_back(endpoint->descriptor());
    may_sleep &= endpoint->may_sleep();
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
