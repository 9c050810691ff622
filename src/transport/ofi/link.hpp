#pragma once

#include <list>
#include <map>
#include <mutex>
#include <set>

#include "transport/mailbox.hpp"
#include "transport/ofi/messages.hpp"
#include "transport/ofi/remote_copy.hpp"
#include "transport/patience.hpp"

namespace tutti::transport::ofi {

// What the lanes of one process share.
struct Site {
  Site(const bootstrap::Job& job, Info info, const Patience& limits)
      : self{job.id, job.rank},
        host_name{job.host_name},
        secret{job.secret},
        patience{limits},
        fabric{std::move(info)},
        cache{fabric} {}

  const ProcessId self;
  const std::string host_name;
  const bootstrap::Secret secret;
  const Patience patience;
  const Fabric fabric;
  RegistrationCache cache;
  std::array<Mailbox<Greeting>, kLanes> calls;
  std::array<std::atomic<bool>, kLanes> is_open{};

  std::mutex mutex;
  std::set<std::string> hosts_reached;
};

class OfiLink;

// What the links of one lane share.
struct Switchboard {
  Transport& transport;
  Site& site;
  Sink& sink;
  const int lane;
  const std::unique_ptr<Port> port;

  bool reaches_memory = false;
  bool has_sent = false;
  bool was_refused = false;     // some sender has been told to retry
  std::vector<OfiLink*> owing;  // links with something of their own to send, which the provider has not taken yet
};

// One lane's traffic with one peer. The provider delivers reliably; order, admission and liveness are kept here.
class OfiLink final : public Link, private Slot::Owner, private RemoteCopy::Owner {
 public:
  OfiLink(Switchboard& board, PeerId peer, std::uint32_t index);

  Sent send(const Header& header, const Payload& payload) override;

  bool reaches_memory() override { return board_.reaches_memory; }
  Sent get(const Buffer& to, RemoteAddress from, Completion& completion) override;
  Sent put(Bytes from, RemoteAddress to, Completion& completion) override;

  bool is_up() const { return peers_ticket_.has_value(); }
  void call(const Contact& contact);
  void on_call(const Greeting& greeting);
  void on_answer(const Greeting& greeting);

  bool admits(const Envelope& envelope) const { return envelope.password == own_ticket_.password; }
  void on_frame(std::uint32_t sequence, Bytes message);
  void on_status(const Status& status);

  // True once nothing is owed any more.
  bool pay_debts();
  // True if it has reported the peer lost.
  bool tick();
  bool drain();
  void leave();

 private:
  // So that a peer that has stopped taking messages cannot hold all of the lane's slots.
  static constexpr int kMostSlotsOut = 64;

  // Sending, in link.cpp
  Envelope envelope(Type type) const;
  Sent refusal();
  Sent judge(long result);
  long send_from_slot(Bytes message, fi_addr_t to, std::uint64_t flags);
  void on_done(Slot& slot, int error, std::size_t size) override;
  Sent start(RemoteCopy::Request request, RemoteAddress at, Completion& completion);
  void on_piece_done(RemoteCopy& transfer, int error) override;
  void deliver(Bytes message);

  // Coming up, staying up and going down, in link_life.cpp
  struct Call {
    Greeting greeting;
    wire::Secret secret;
    fi_addr_t address;
    std::string unreachable;  // what to say if no answer comes
    std::int64_t ticks_left;
    std::string host_name;
    bool is_due = true;
    bool is_abandoned = false;
  };

  void come_up(const Name& name, Ticket ticket);
  void owe();
  void ask();
  long send_status(bool is_question);
  bool is_excused() const;
  void suspect(std::string why, std::int64_t ticks_until_report);
  void note_host_reached();
  void tick_call();
  void tick_silence();
  void fail_transfers();

  Switchboard& board_;
  const PeerId peer_;
  const Ticket own_ticket_;
  std::optional<Ticket> peers_ticket_;
  fi_addr_t address_ = FI_ADDR_NOTAVAIL;

  std::uint32_t sent_ = 0;
  std::uint32_t received_ = 0;
  std::map<std::uint32_t, std::vector<std::byte>> early_frames_;
  int slots_out_ = 0;
  std::list<RemoteCopy> transfers_;

  std::unique_ptr<Call> call_;
  std::unique_ptr<Greeting> answer_;  // still to be sent
  bool is_owing_ = false;
  bool owes_question_ = false;
  bool awaits_answer_ = false;
  std::optional<std::uint32_t> answer_at_;  // the peer wants a status once we have received this many
  std::uint32_t confirmed_ = 0;             // of our frames, by the peer

  // How many frames had been sent when each side last said goodbye.
  std::optional<std::uint32_t> own_goodbye_;
  std::optional<std::uint32_t> peers_goodbye_;
  bool has_left_ = false;
  std::int64_t silent_ticks_ = 0;
  std::int64_t parting_ticks_ = 0;

  std::string loss_;  // still to be reported
  std::int64_t ticks_until_report_ = 0;
  bool is_lost_ = false;
};

}  // namespace tutti::transport::ofi
