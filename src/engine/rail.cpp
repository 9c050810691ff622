#include "engine/rail.hpp"

#include "base/report.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/failure.hpp"
#include "engine/lane.hpp"
#include "engine/peers.hpp"

namespace tutti::engine {

std::string rail_name(const transport::Transport& main, std::size_t index) {
  return fmt::format("{}+{}", main.name(), index + 1);
}

Rail::Rail(Lane& lane, transport::Transport& main_transport, std::size_t index)
    : main{main_transport},
      name{rail_name(main, index)},
      lane_{lane},
      endpoint{main.rails[index]->open(lane.number, *this)} {}

// Each side greets the other with a credit of nothing.
Channel& Rail::add_channel(PeerId peer, transport::Link* link) {
  Channel& channel = channels_.add(peer, std::make_unique<Channel>(lane_, peer));
  link ? channel.attach(link) : channel.lose();
  channel.send(header_of(Kind::credit, 0));
  return channel;
}

void Rail::call(PeerId peer) {
  const auto contact = channels_.find(peer) ? std::nullopt : find_contact(peer, name);
  if (contact) add_channel(peer, contact->address.empty() ? nullptr : &endpoint->connect(peer, *contact));
}

Channel* Rail::channel_to(PeerId peer) const {
  Channel* const channel = channels_.find(peer);
  return channel && !channel->is_lost() && channel->traffic().messages_received > 0 ? channel : nullptr;
}

void Rail::lose(PeerId peer) {
  if (Channel* channel = channels_.find(peer)) channel->lose();
}

void Rail::on_frame(PeerId from, const Header& header, Bytes payload) {
  Channel* const known = channels_.find(from);
  (known ? *known : add_channel(from, endpoint->find(from))).receive(header, payload);
}

MutableBytes Rail::continuation_target(PeerId from) {
  const Channel* const channel = channels_.find(from);
  return channel ? channel->landing_target() : MutableBytes{};
}

void Rail::on_peer_lost(PeerId peer, std::string why) {
  const Channel* const channel = channels_.find(peer);
  if (!channel || channel->is_lost()) return;
  if (channel->traffic().messages_received > 0) return lose_peer(peer, why);
  find_detour(peer, why);
}

bool Rail::find_detour(PeerId peer, const std::string& why) {
  lose(peer);
  if (bootstrap::is_first_to_say("dead rail"))
    report(fmt::format("leaves out a card that does not reach {}", describe(peer)), why);
  return true;
}

void Rail::poll_soon() { static_cast<transport::Sink&>(lane_).poll_soon(); }

PeerId Rail::peer_of(ProcessId id) { return peer_id(id); }

}  // namespace tutti::engine
