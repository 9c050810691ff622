#pragma once

#include <unordered_map>

#include "transport/ofi/link.hpp"
#include "transport/poller.hpp"

namespace tutti::transport::ofi {

class OfiEndpoint final : public Endpoint, private Port::Receiver, private Slot::Owner, private Poller::Client {
 public:
  OfiEndpoint(Transport& transport, Site& site, int lane, Sink& sink, std::unique_ptr<Port> port);

  Link* find(PeerId peer) override;
  Link& connect(PeerId peer, const Contact& contact) override;
  void disconnect(PeerId peer) override;

  bool poll() override;
  int descriptor() const override { return poller_.descriptor(); }
  bool may_sleep() override;
  bool drained() override;

 private:
  OfiLink& link_to(PeerId peer);
  void on_message(Bytes message) override;
  void on_greeting(const Greeting& greeting);
  void on_call(const Greeting& greeting);
  void ask_to_hold(const Greeting& call);
  void on_done(Slot& slot, int /*error*/, std::size_t /*size*/) override { board_.port->release(slot); }
  void on_ready(std::uint32_t /*events*/) override {}
  bool pay_debts();
  bool keep_house();
  void watch_provider(bool wanted);

  Switchboard board_;
  Poller poller_;
  std::vector<std::unique_ptr<OfiLink>> links_;  // a ticket holds the index
  std::unordered_map<PeerId, OfiLink*> by_peer_;

  std::uint32_t polls_awake_ = 0;
  bool was_active_ = false;
  bool watches_provider_ = false;
  os::Nanoseconds last_activity_ = 0;
  os::Nanoseconds next_tick_ = 0;
};

}  // namespace tutti::transport::ofi
