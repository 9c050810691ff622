#pragma once

#include <memory>
#include <string>

#include "engine/channel.hpp"
#include "engine/peer_table.hpp"

namespace tutti::engine {

// What a rail is called in an address record.
std::string rail_name(const transport::Transport& main, std::size_t index);

// A lane's endpoint on a further card. Its channels carry only stripes of long messages, so nothing depends on them.
class Rail final : private transport::Sink {
 public:
  Rail(Lane& lane, transport::Transport& main, std::size_t index);

  void call(PeerId peer);
  // Null until the peer has answered.
  Channel* channel_to(PeerId peer) const;
  void lose(PeerId peer);

  const transport::Transport& main;
  const std::string name;

 private:
  Channel& add_channel(PeerId peer, transport::Link* link);

  void on_frame(PeerId from, const Header& header, Bytes payload) override;
  MutableBytes continuation_target(PeerId from) override;
  void on_peer_lost(PeerId peer, std::string why) override;
  bool find_detour(PeerId peer, const std::string& why) override;
  void on_peer_starved(PeerId /*peer*/) override {}
  void poll_soon() override;
  PeerId peer_of(ProcessId id) override;

  Lane& lane_;
  PeerTable<Channel> channels_;

 public:
  const std::unique_ptr<transport::Endpoint> endpoint;
};

}  // namespace tutti::engine
