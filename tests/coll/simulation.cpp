#include "simulation.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <stdexcept>

#include "coll/state.hpp"
#include "p2p/early.hpp"
#include "p2p/p2p.hpp"

namespace tutti {
namespace {

// The stand-in's own tables serve all ranks, and are none's cost.
struct OffDuty {
  ~OffDuty() { coll::Simulation::running = rank; }
  int rank = std::exchange(coll::Simulation::running, -1);
};

struct Transfer final : Request {
  explicit Transfer(const Buffer& buffer) : data{buffer} {}
  void dispose() override {
    const OffDuty off_duty;
    Request::dispose();
  }
  Buffer data;
  int step = 0;  // of a send: when it arrives
};

struct Member {
  int last_send = 0;
  int woken = 0;  // the step at which the rank last went on
  Count messages = 0;
  Count sent = 0;
  Count received = 0;
  std::vector<int> arrivals;  // since the rank last went on

  void wake() {
    std::sort(arrivals.begin(), arrivals.end());
    for (const int step : arrivals) woken = std::max(woken + 1, step);
    arrivals.clear();
  }
};

class Network {
 public:
  explicit Network(const coll::Simulation& simulation) : members(simulation.hosts.size()), simulation_{simulation} {}

  Request& post(int from, int to, const Buffer& data, bool is_send) {
    const OffDuty off_duty;
    auto& transfer = *new Transfer{data};
    if (from == simulation_.dead_rank || to == simulation_.dead_rank) {
      transfer.finish(ErrorClass::proc_failed);
      return transfer;
    }
    Member& sender = members[from];
    if (is_send) transfer.step = sender.last_send = std::max(sender.last_send, sender.woken) + 1;
    (is_send ? sends_ : receives_).emplace(std::pair{from, to}, &transfer);
    return transfer;
  }

  // Matches what was posted, in order. Nothing arrives while a rank runs, so each goes on by one stage at a time.
  bool deliver_all() {
    return std::erase_if(sends_, [&](const auto& send) {
             const auto receive = receives_.lower_bound(send.first);
             if (receive == receives_.end() || receive->first != send.first) return false;
             deliver(send.first.first, send.first.second, *send.second, *receive->second);
             receives_.erase(receive);
             return true;
           }) > 0;
  }

  std::vector<Member> members;
  coll::Simulation::Outcome outcome;

 private:
  void deliver(int from, int to, Transfer& send, Transfer& receive) {
    const Count bytes = send.data.size;
    if (send.data.data != receive.data.data) copy(send.data, receive.data);
    ++members[from].messages;
    ++members[to].messages;
    members[from].sent += bytes;
    members[to].received += bytes;
    members[to].arrivals.push_back(send.step);
    if (simulation_.hosts[from] != simulation_.hosts[to]) {
      ++outcome.network_messages;
      outcome.network_bytes += bytes;
    }
    receive.status.bytes = bytes;
    receive.finish(bytes > receive.data.size ? ErrorClass::truncate : ErrorClass::success);
    send.finish();
  }

  const coll::Simulation& simulation_;
  std::multimap<std::pair<int, int>, Transfer*> sends_;
  std::multimap<std::pair<int, int>, Transfer*> receives_;
};

Network* network = nullptr;

}  // namespace

Request& p2p::isend(const Route& to, const Buffer& data, Mode) {
  return network->post(to.comm.rank, to.rank, data, true);
}

// No call of the simulation blocks, so none looks for a message by itself.
bool p2p::Early::try_deliver(const Buffer&, Status&) { return false; }

Request& p2p::irecv(const Route& from, const Buffer& data) {
  return network->post(from.rank, from.comm.rank, data, false);
}

coll::Simulation::Outcome coll::Simulation::run(const std::function<Routine(Collective&, int)>& body) const {
  const auto size = static_cast<int>(hosts.size());
  const auto group = make_ref<Group>(PeerId{0}, 1, size);
  std::map<std::int64_t, std::shared_ptr<const Placement>> placements;  // by host
  Network links{*this};
  network = &links;

  std::vector<Ref<Comm>> comms;
  std::deque<Collective> calls;
  for (int rank = 0; rank < size; ++rank) {
    Comm& comm = *comms.emplace_back(make_ref<Comm>());
    comm.rank = rank;
    comm.group = comm.peers = group;
    running = rank;
    auto& placement = placements[hosts[rank]];
    if (!placement)
      placement = std::make_shared<Placement>(size, rank, [&](int other) { return static_cast<int>(hosts[other]); });
    comm.collectives = std::make_unique<State>(placement);
    Collective& call = calls.emplace_back(comm, Signature{Kind::composite, Form::internal});
    if (rank != dead_rank) call.begin([&](Collective&) { return body(call, rank); });
    running = -1;
  }

  while (links.deliver_all()) {
    for (int rank = 0; rank < size; ++rank) {
      std::vector<Need> needs;
      calls[rank].list_needs(needs);
      if (!needs.empty()) continue;
      links.members[rank].wake();
      running = rank;
      calls[rank].advance();
      running = -1;
    }
  }

  Outcome& outcome = links.outcome;
  for (int rank = 0; rank < size; ++rank) {
    if (!calls[rank].has_ended()) throw std::runtime_error{"rank " + std::to_string(rank) + " is stuck"};
    const Member& member = links.members[rank];
    outcome.steps = std::max(outcome.steps, member.woken);
    outcome.bytes = std::max({outcome.bytes, member.sent, member.received});
    outcome.messages = std::max(outcome.messages, member.messages);
    outcome.errors.push_back(calls[rank].error() ? calls[rank].error()->kind : ErrorClass::success);
  }
  network = nullptr;
  return outcome;
}

}  // namespace tutti
