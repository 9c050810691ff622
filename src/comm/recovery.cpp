// Runs the agreements of recovery_protocol.hpp over the engine, as requests.
#include "comm/recovery.hpp"

#include <algorithm>
#include <map>

#include "base/immortal.hpp"
#include "base/serial.hpp"
#include "comm/create.hpp"
#include "comm/recovery_protocol.hpp"
#include "engine/failure.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "object/comm_details.hpp"
#include "object/group_algebra.hpp"
#include "p2p/losses.hpp"

namespace tutti::comm {
namespace {

// Header::first is the context.
enum class RecoveryStep { vote, decision };

// What the program's thread makes of a decision, in which `failed` are the members that are gone.
using Conclusion = std::function<void(const Ballot& decision, const std::vector<PeerId>& failed, Status& status)>;

// Those of both groups, in an order on which all agree.
class Members {
 public:
  Members() = default;
  explicit Members(const Comm& comm) : first_{comm.group}, second_{comm.is_inter() ? comm.peers : nullptr} {
    if (second_ && !comes_first(*first_, *second_)) std::swap(first_, second_);
  }

  int size() const { return first_->size() + (second_ ? second_->size() : 0); }
  PeerId operator[](int place) const {
    return place < first_->size() ? first_->peer(place) : second_->peer(place - first_->size());
  }

  // Ascending, of those that are members.
  std::vector<int> places_of(const std::vector<PeerId>& peers) const {
    std::vector<int> places;
    for (const PeerId peer : peers) {
      if (first_->rank_of(peer) != kUndefined) places.push_back(first_->rank_of(peer));
      if (second_ && second_->rank_of(peer) != kUndefined) places.push_back(first_->size() + second_->rank_of(peer));
    }
    std::ranges::sort(places);
    return places;
  }

 private:
  Ref<Group> first_;
  Ref<Group> second_;
};

class AgreementRequest final : public Request {
 public:
  AgreementRequest(Comm& among, Conclusion conclusion) : conclusion_{std::move(conclusion)} { comm = &among; }

  void on_decision(const Ballot& decision) {
    decision_ = decision;
    finish();
  }

  void conclude() override {
    if (!conclusion_) return;
    const Members members{*comm};
    std::vector<PeerId> failed;
    for (const int member : decision_.failed) {
      failed.push_back(members[member]);
      engine::lose_peer(members[member], "Another rank has lost it.");
    }
    std::exchange(conclusion_, nullptr)(decision_, failed, status);
  }

  void list_needs(std::vector<Need>& needs) const override { needs.push_back({Need::Kind::members, comm.get()}); }

  std::string explain_error() const override {
    return "A member has been lost, and not every rank has acknowledged that. The flag is valid all the same.";
  }

 private:
  Conclusion conclusion_;
  Ballot decision_;
};

// One communicator's agreements. It outlives the communicator, since other members may still need its decisions.
class Assembly {
 public:
  Assembly(engine::Lane& lane, std::uint64_t context) : lane_{lane}, context_{context} {}

  void begin(AgreementRequest& request, Members members, Ballot vote) {
    members_ = std::move(members);
    self_ = members_.places_of({engine::self()}).at(0);
    const std::uint64_t number = begun_++;
    Item& item = items_[number];
    item.request = &request;
    vote.undecided_from = std::find_if(items_.begin(), items_.end(), [](const auto& entry) {
                            return entry.second.request != nullptr;
                          })->first;
    item.agreement.enter(members_.size(), self_, vote);
    advance(number, item);
    forget_settled();
  }

  void receive(RecoveryStep step, std::uint64_t number, int from, Ballot ballot) {
    if (number < settled_) return;
    Item& item = items_[number];
    step == RecoveryStep::vote ? item.agreement.on_vote(from, ballot) : item.agreement.on_decision(std::move(ballot));
    advance(number, item);
  }

  void on_loss() {
    for (auto& [number, item] : items_) advance(number, item);
  }

 private:
  struct Item {
    Agreement agreement;
    AgreementRequest* request = nullptr;  // until it is decided
  };

  void advance(std::uint64_t number, Item& item) {
    Agreement& agreement = item.agreement;
    for (const int member : agreement.advance([this](int other) { return engine::is_lost(members_[other]); })) {
      send(number, agreement, lane_.channel(members_[member]));
    }
    if (!agreement.is_decided() || !item.request) return;
    settled_ = std::max(settled_, agreement.message().undecided_from);
    std::exchange(item.request, nullptr)->on_decision(agreement.message());
  }

  void send(std::uint64_t number, const Agreement& agreement, engine::Channel& to) const {
    engine::Header header = engine::header_of(engine::Kind::agreement,
                                              agreement.is_decided() ? RecoveryStep::decision : RecoveryStep::vote);
    header.word = self_;
    header.first = context_;
    header.second = number;
    to.send(header, {}, Buffer::of(Encoder{}.put(agreement.message()).bytes()), nullptr);
    to.expect_answer();  // even a decision must be passed on
  }

  void forget_settled() { items_.erase(items_.begin(), items_.lower_bound(settled_)); }

  engine::Lane& lane_;
  std::uint64_t context_;
  Members members_;
  int self_ = 0;
  std::uint64_t begun_ = 0;
  std::uint64_t settled_ = 0;  // every survivor knows the decisions before this one
  std::map<std::uint64_t, Item> items_;
};

// By lane, under its lock, and then by context.
Immortal<std::array<std::map<std::uint64_t, Assembly>, kLanes>> assemblies;

Assembly& assembly_of(engine::Lane& lane, std::uint64_t context) {
  return (*assemblies)[lane.number].try_emplace(context, lane, context).first->second;
}

void on_message(engine::Lane& lane, engine::Arrival& arrival) {
  arrival.collect([&lane, from = arrival.peer, header = arrival.header](Bytes body) {
    // We may have told a new parent that we know of no decision.
    if (engine::is_lost(from)) return;
    assembly_of(lane, header.first)
        .receive(RecoveryStep{header.detail}, header.second, static_cast<int>(header.word),
                 Decoder{body}.get<Ballot>());
  });
}

void on_loss(engine::Lane& lane, PeerId /*lost*/) {
  for (auto& entry : (*assemblies)[lane.number]) entry.second.on_loss();
}

const engine::HandlerRegistration kHandler{engine::Kind::agreement, on_message};
const engine::LossRegistration kLossObserver{on_loss};

// Which of Ballot::flags the own group fills.
int side_of(const Comm& comm) { return comm.is_inter() && !comes_first(*comm.group, *comm.peers) ? 1 : 0; }

Request& start(Comm& comm, int flag, Conclusion conclusion) {
  Members members{comm};
  Ballot vote{.failed = members.places_of(engine::lost_peers()),
              .acknowledged = members.places_of(p2p::acknowledged_losses(comm)),
              .context = fresh_context().bits()};
  vote.flags[side_of(comm)] = flag;

  auto* request = new AgreementRequest{comm, std::move(conclusion)};
  engine::Lane& lane = engine::lane_of(comm.context);
  const std::lock_guard hold{lane};
  assembly_of(lane, comm.context.bits()).begin(*request, std::move(members), std::move(vote));
  return *request;
}

Ref<Group> without(const Group& group, const std::vector<PeerId>& failed) {
  std::vector<PeerId> members = members_of(group);
  std::erase_if(members, [&](PeerId peer) { return std::find(failed.begin(), failed.end(), peer) != failed.end(); });
  return derive_group(group, std::move(members));
}

// Ends early once `is_over`. True if it did not.
bool agree_unless(Comm& comm, const std::function<bool()>& is_over) {
  Request* const request = &start(comm, 0, nullptr);
  engine::wait_until([&] { return request->is_done() || is_over(); }, {.requests = {&request, 1}});
  const bool agreed = request->is_done();
  request->abandon();
  return agreed;
}

}  // namespace

Request& start_agreement(Comm& comm, int& flag) {
  const int side = comm.is_inter() ? 1 - side_of(comm) : 0;
  return start(comm, flag, [&flag, side](const Ballot& decision, const auto& /*failed*/, Status& status) {
    flag = decision.flags[side];
    if (decision.failed != decision.acknowledged) status.error = ErrorClass::proc_failed;
  });
}

Request& start_shrinking(Comm& comm, Ref<Comm>& survivors) {
  survivors = outline_copy(comm);
  return start(comm, 0, [survivors](const Ballot& decision, const std::vector<PeerId>& failed, Status& status) {
    const bool is_inter = survivors->is_inter();
    survivors->group = without(*survivors->group, failed);
    survivors->peers = is_inter ? without(*survivors->peers, failed) : survivors->group;
    survivors->rank = survivors->group->rank_of(engine::self());
    if (survivors->peers->size() == 0) status.error = ErrorClass::proc_failed;
    activate(*survivors, Context::from_bits(decision.context));
  });
}

// A rank that has exited answers nobody, and is not reported as lost. So it leaves only after a second agreement shows
// that all know of the first, or else after telling everyone, by a revoke, that all have arrived.
void part_from_survivors(Comm& everyone) {
  const int losses = engine::lost_peer_count;
  const bool parted = agree_unless(everyone, [&] { return everyone.revoked.load(); }) &&
                      agree_unless(everyone, [&] { return everyone.revoked || engine::lost_peer_count != losses; });
  if (!parted) revoke(everyone);
}

}  // namespace tutti::comm
