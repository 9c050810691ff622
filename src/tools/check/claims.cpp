#include "tools/check/claims.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "base/serial.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/peers.hpp"
#include "tools/check/clock.hpp"
#include "tools/messages.hpp"

namespace tutti::tools::check {
namespace {

struct MessageClaim {
  std::uint64_t context = 0;
  int tag = 0;
  bool withdraws = false;
  Origin origin;
  TypeSignature signature;
  Clock clock;

  static auto fields(auto& self) {
    return std::tie(self.context, self.tag, self.withdraws, self.origin, self.signature, self.clock);
  }
};

// Messages with one envelope are matched in the order in which they were sent, and so are their claims.
using Envelope = std::tuple<PeerId, std::uint64_t, int>;

struct MessageClaims {
  std::mutex mutex;
  std::map<Envelope, std::deque<MessageClaim>> unmatched;
  std::set<Envelope> withdrawn;
  std::map<const void*, std::pair<PeerId, MessageClaim>> probed;
};
Immortal<MessageClaims> message_claims;

void read_message_claim(PeerId from, Bytes body) {
  auto claim = Decoder{body}.get<MessageClaim>();
  const Envelope envelope{from, claim.context, claim.tag};
  const std::lock_guard hold{message_claims->mutex};
  if (claim.withdraws) {
    message_claims->withdrawn.insert(envelope);
    message_claims->unmatched.erase(envelope);
  } else if (!message_claims->withdrawn.contains(envelope)) {
    message_claims->unmatched[envelope].push_back(std::move(claim));
  }
}

void post_claim(PeerId to, const MessageClaim& claim) {
  send_message(engine::lane_of(Context::from_bits(claim.context)).channel(to), Subject::message_claim,
               Encoder{}.put(claim).bytes());
}

void compare_with_claim(CallSite site, const Data& data, PeerId peer, const MessageClaim& claim) {
  const bool is_whole = Context::from_bits(claim.context).traffic() == Context::Traffic::partitioned;
  const TypeSignature expected = TypeSignature::of_prefix(data, is_whole ? INT64_MAX : claim.signature.bytes);
  // A message that is too long is an error of the receive itself.
  if (expected.bytes == claim.signature.bytes || expected.has_other_element(claim.signature) || is_whole)
    compare_signatures(Origin::of(site), expected, claim.origin, claim.signature, peer);
}

}  // namespace

void listen_for_claims() { set_reader(Subject::message_claim, read_message_claim); }

void send_claim(const engine::Event& event, CallSite site, const Data& data) {
  post_claim(event.peer,
             {event.context.bits(), event.tag, false, Origin::of(site), TypeSignature::of(data), *own_clock()});
}

void withdraw_claims(PeerId to, Context context, int tag) {
  const std::lock_guard hold{engine::lane_of(context)};
  post_claim(to, {.context = context.bits(), .tag = tag, .withdraws = true});
}

Clock check_message(const engine::Event& event, CallSite site, const Data& data) {
  const std::lock_guard hold{message_claims->mutex};
  const auto found = message_claims->unmatched.find({event.peer, event.context.bits(), event.tag});
  // Another job numbers its ranks afresh.
  const bool has_clock = found != message_claims->unmatched.end() && to_int(event.peer) < bootstrap::job().size;
  if (!has_clock) note_blind_step();
  if (found == message_claims->unmatched.end()) return {};
  Clock clock = has_clock ? found->second.front().clock : Clock{};
  if (event.message) {
    message_claims->probed[event.message] = {event.peer, found->second.front()};
  } else if (data.is_valid()) {
    compare_with_claim(site, data, event.peer, found->second.front());
  }
  found->second.pop_front();
  if (found->second.empty()) message_claims->unmatched.erase(found);
  return clock;
}

void check_probed_message(const void* message, CallSite site, const Data& data) {
  const std::lock_guard hold{message_claims->mutex};
  if (const auto entry = message_claims->probed.extract(message)) {
    compare_with_claim(site, data, entry.mapped().first, entry.mapped().second);
  }
}

void compare_signatures(const Origin& receiver, const TypeSignature& expected, const Origin& sender,
                        const TypeSignature& sent, std::optional<PeerId> peer) {
  const TypeSignature::Fit fit = expected.fit(sent);
  if (fit == TypeSignature::Fit::matches) return;
  const std::string detail = peer ? fmt::format("This call has {}, but {} has {} in {}.", expected.text,
                                                engine::describe(*peer), sent.text, sender.describe())
                                  : fmt::format("This call moves {} into {}.", sent.text, expected.text);
  if (fit == TypeSignature::Fit::only_as_bytes) {
    return report_warning(receiver, sender, "typed data meets MPI_BYTE", detail + "\nUse one type on both sides.");
  }
  report_error(receiver, sender,
               expected.bytes == sent.bytes || expected.has_other_element(sent) ? "the types do not match"
                                                                                : "the counts do not match",
               detail + "\nBoth sides must describe the same sequence of basic types.");
}

void report_unreceived_messages() {
  const std::lock_guard hold{message_claims->mutex};
  const auto warn = [](PeerId peer, const MessageClaim& claim) {
    report_warning(
        Origin::of(current_site()), claim.origin, "a message was never received",
        fmt::format("It came from {} with tag {}, by {}.", engine::describe(peer), claim.tag, claim.origin.describe()));
  };
  for (const auto& [envelope, claims] : message_claims->unmatched) {
    for (const MessageClaim& claim : claims) warn(std::get<PeerId>(envelope), claim);
  }
  for (const auto& entry : message_claims->probed) warn(entry.second.first, entry.second.second);
}

}  // namespace tutti::tools::check
