// What the owner of a segment does for origins that cannot reach it themselves.
#include "base/error_of.hpp"
#include "datatype/portable.hpp"
#include "engine/peers.hpp"
#include "onesided/line.hpp"

namespace tutti::onesided {
namespace {

using engine::Arrival;
using engine::Channel;
using engine::Header;

// Keeps a layout while an answer is packed from it, and frees itself.
struct LayoutKeeper final : engine::Completion {
  explicit LayoutKeeper(const Datatype* kept) : layout{kept} {}
  void complete(ErrorClass /*outcome*/) override { delete this; }
  Ref<const Datatype> layout;
};

// One message's access to a segment. The origin hears of it if the place is not the segment's.
class Access {
 public:
  Access(Line& line, const Header& header) : channel_{line.channel}, wants_answer_{(header.detail & kAnswered) != 0} {
    const Place place{static_cast<Count>(header.first), static_cast<Count>(header.second),
                      (header.detail & kLaidOut) != 0 ? line.peers_layout.get() : nullptr};
    segment_ = find_object<Segment>(header.word);
    if (segment_ && segment_->holds(place)) {
      target = segment_->buffer_at(place);
    } else {
      channel_.send(message(Verb::refusal, header.word, place.bounds().begin, place.bounds().end));
    }
  }

  bool is_allowed() const { return target.size > 0; }
  bool wants_answer() const { return wants_answer_; }
  UpdateLock& update_lock() const { return segment_->control().updates; }

  void answer(Bytes bytes) const {
    if (wants_answer_) channel_.send(message(Verb::answer), {}, Buffer::of(bytes), nullptr);
  }

  // A driver's failure is the origin's error, and not that of whatever call this rank is in.
  template <class Action>
  void attempt(Action action) const {
    if (error_of(action)) channel_.send(message(Verb::failure, segment_->index()));
  }

  Buffer target;  // empty if refused

 private:
  Channel& channel_;
  bool wants_answer_;
  Segment* segment_;
};

template <class Word>
bool store_if_word(const Buffer& target, const std::byte* from) {
  if (target.size != sizeof(Word) || reinterpret_cast<std::uintptr_t>(target.data) % sizeof(Word) != 0) return false;
  Word value = 0;
  std::memcpy(&value, from, sizeof value);
  apply(WordOp::write, target.data, value);
  return true;
}

// Another thread may be watching a flag, and must not see it before the puts that came earlier.
void serve_put(const Access& access, Arrival& arrival) {
  const Buffer& target = access.target;
  if (target.is_on_device())
    return arrival.collect([access](Bytes bytes) { access.attempt([&] { copy(Buffer::of(bytes), access.target); }); });
  fence_stores();
  if (!access.is_allowed() || !target.is_plain() || !arrival.is_whole()) {
    arrival.land(target, unheeded());
    return;
  }
  const std::byte* const from = arrival.bytes_so_far().data();
  if (store_if_word<std::uint64_t>(target, from) || store_if_word<std::uint32_t>(target, from)) return;
  copy_once(target.data, from, target.size);
}

void serve_get(const Access& access, Channel& channel) {
  if (access.target.is_on_device()) {
    std::vector<std::byte> bytes(access.target.size);
    access.attempt([&] { copy(access.target, Buffer::of(bytes)); });
    return access.answer(bytes);
  }
  if (channel.try_send(message(Verb::answer), {}, access.target)) return;
  auto keeper = std::make_unique<LayoutKeeper>(access.target.layout);
  if (channel.send(message(Verb::answer), {}, access.target, keeper.get()) == engine::Sent::posted) {
    static_cast<void>(keeper.release());
  }
}

void serve_update(const Access& access, Arrival& arrival) {
  const auto update = arrival.take<Update>();
  arrival.collect([access, update](Bytes operand) {
    std::vector<std::byte> previous(access.wants_answer() ? access.target.size : 0);
    if (access.is_allowed())
      access.attempt(
          [&] { apply(update, Buffer::of(operand), access.target, Buffer::of(previous), access.update_lock()); });
    access.answer(previous);
  });
}

void serve_word(const Access& access, Arrival& arrival) {
  std::array<std::byte, sizeof(std::uint64_t)> previous{};
  if (access.is_allowed()) apply(arrival.take<WordUpdate>(), access.target.data, previous.data());
  access.answer(Bytes{previous}.first(access.target.size));
}

void serve_expose(Channel& channel, const Header& header) {
  Segment* segment = find_object<Segment>(header.word);
  const Interval bytes = Place{static_cast<Count>(header.first), static_cast<Count>(header.second)}.bounds();
  const auto start = segment && channel.link() ? segment->expose(channel.link()->transport, bytes) : std::nullopt;
  channel.send(message(Verb::answer), bytes_of(start));
}

void serve_lock(engine::Lane& lane, Arrival& arrival) {
  const auto note = arrival.take<LockNote>();
  Segment* segment = find_object<Segment>(arrival.header.word);
  if (!segment) return;
  segment->correspondents[note.from] = {arrival.peer, static_cast<HandleIndex>(arrival.header.first)};
  segment->control().locks.take(note, [&](const LockNote& reply) {
    const auto [peer, their_segment] = segment->correspondents[reply.to];
    lane.channel(peer).send(message(Verb::lock, their_segment, segment->index()), bytes_of(reply));
    follow_up(lane.channel(peer), reply);
  });
}

}  // namespace

void follow_up(Channel& channel, const LockNote& note) {
  if (note.step == LockNote::Step::ask) return channel.expect_answer();
  if (note.step != LockNote::Step::grant && channel.peer != engine::self() && channel.link()) channel.link()->nudge();
}

void serve(engine::Lane& lane, Arrival& arrival) {
  Line& line = Line::of(lane, arrival.peer);
  switch (verb_of(arrival.header)) {
    case Verb::layout: return arrival.collect([&line](Bytes record) { line.peers_layout = decode_datatype(record); });
    case Verb::put: return serve_put({line, arrival.header}, arrival);
    case Verb::get: return serve_get({line, arrival.header}, arrival.channel);
    case Verb::update: return serve_update({line, arrival.header}, arrival);
    case Verb::word: return serve_word({line, arrival.header}, arrival);
    case Verb::flush: arrival.channel.send(message(Verb::answer)); return;
    case Verb::expose: return serve_expose(arrival.channel, arrival.header);
    default: return serve_lock(lane, arrival);
  }
}

}  // namespace tutti::onesided
