#include "onesided/line.hpp"

#include <algorithm>

#include "base/error_of.hpp"
#include "base/immortal.hpp"
#include "datatype/portable.hpp"
#include "engine/failure.hpp"

namespace tutti::onesided {
namespace {

using engine::Sent;

constexpr std::size_t kMostUnanswered = 4096;
constexpr Count kMostQueuedBytes = 1 << 20;
constexpr Count kQueueEntrySize = 128;
constexpr HandleIndex kAnySegment = 0;

// By lane, then by peer.
Immortal<std::array<engine::PeerTable<Line>, kLanes>> lines;

void handle(engine::Lane& lane, engine::Arrival& arrival) {
  if (verb_of(arrival.header) < Verb::answer) return serve(lane, arrival);
  Line::of(lane, arrival.peer).receive(arrival);
}

const engine::HandlerRegistration handler{engine::Kind::onesided, handle};
const engine::LossRegistration loss{[](engine::Lane& lane, PeerId peer) { Line::of(lane, peer).lose(); }};

}  // namespace

engine::Completion& unheeded() {
  static constinit struct : engine::Completion {
    void complete(ErrorClass /*outcome*/) override {}
  } nobody;
  return nobody;
}

class Line::NativeAccess final : public engine::Completion {
 public:
  explicit NativeAccess(Line& line) : mark{line.mark()}, line_{line} {}

  void complete(ErrorClass outcome) override {
    if (outcome != ErrorClass::success) line_.faults_.push_back({kAnySegment, outcome, {}});
    line_.transfers_.erase(mark);
    line_.finish_requests();
    delete this;
  }

  const Mark mark;
  std::vector<std::byte> copy;

 private:
  Line& line_;
};

Line& Line::of(engine::Lane& lane, PeerId peer) {
  auto& by_peer = (*lines)[lane.number];
  Line* const found = by_peer.find(peer);
  return found ? *found : by_peer.add(peer, std::make_unique<Line>(lane.channel(peer)));
}

engine::Header Line::header_for(Verb verb, HandleIndex segment, const Place& place) {
  engine::Header header = message(verb, segment, place.offset, place.size);
  if (!place.layout) return header;
  if (place.layout != own_layout_.get()) {
    tell(message(Verb::layout), {}, Buffer::of(encode_datatype(*place.layout)));
    own_layout_ = place.layout;
  }
  header.detail |= kLaidOut;
  return header;
}

void Line::tell(engine::Header header, Bytes prefix, const Buffer& body) {
  if (channel.send(header, prefix, body, nullptr) == Sent::posted) queued_bytes_ += body.size + kQueueEntrySize;
  unconfirmed_ = true;
}

void Line::lend(engine::Header header, Bytes prefix, const Buffer& body) {
  if (channel.send(header, prefix, body, &unheeded()) != Sent::posted) {
    unconfirmed_ = true;
    return;
  }
  ask(message(Verb::flush), {}, {}, {});
  if (!questions_.empty()) questions_.back().body_layout = body.layout;
}

void Line::ask(engine::Header header, Bytes prefix, const Buffer& body, const Buffer& result) {
  header.detail |= kAnswered;
  unconfirmed_ = false;
  if (channel.send(header, prefix, body, body.size > kCopyLimit ? &unheeded() : nullptr) == Sent::failed) return;
  questions_.push_back({next_mark_++, header.word, result, result.layout, body.layout});
  channel.expect_answer();
}

void Line::confirm() {
  if (unconfirmed_) ask(message(Verb::flush), {}, {}, {});
}

bool Line::put_natively(Bytes from, transport::RemoteAddress to, bool copied) {
  if (!channel.link()) return true;
  auto transfer = std::make_unique<NativeAccess>(*this);
  if (copied) transfer->copy.assign(from.begin(), from.end());
  const Sent sent = channel.link()->put(copied ? transfer->copy : from, to, *transfer);
  return track(std::move(transfer), sent);
}

bool Line::get_natively(MutableBytes to, transport::RemoteAddress from) {
  if (!channel.link()) return true;
  auto transfer = std::make_unique<NativeAccess>(*this);
  const Sent sent = channel.link()->get(Buffer::of(to), from, *transfer);
  return track(std::move(transfer), sent);
}

bool Line::track(std::unique_ptr<NativeAccess> transfer, Sent sent) {
  if (sent == Sent::failed) faults_.push_back({kAnySegment, ErrorClass::proc_failed, {}});
  if (sent == Sent::posted) {
    transfers_.insert(transfer.release()->mark);
    ++next_mark_;
  }
  return sent != Sent::retry;
}

bool Line::has_passed(Mark mark) const {
  return (questions_.empty() || questions_.front().mark >= mark) && (transfers_.empty() || *transfers_.begin() >= mark);
}

void Line::finish_at(Mark mark, Request& request) {
  requests_.emplace_back(mark, &request);
  finish_requests();
}

void Line::finish_requests() {
  for (; !requests_.empty() && has_passed(requests_.front().first); requests_.pop_front()) {
    requests_.front().second->finish(channel.is_lost() ? ErrorClass::proc_failed : ErrorClass::success);
  }
}

bool Line::is_congested() {
  if (!channel.has_backlog()) queued_bytes_ = 0;
  return queued_bytes_ > kMostQueuedBytes || questions_.size() + transfers_.size() > kMostUnanswered;
}

std::optional<Line::Fault> Line::take_fault(HandleIndex segment) {
  if (channel.is_lost()) return Fault{segment, ErrorClass::proc_failed, {}};
  const auto concerns = [&](const Fault& fault) { return fault.segment == segment || fault.segment == kAnySegment; };
  const auto found = std::find_if(faults_.begin(), faults_.end(), concerns);
  if (found == faults_.end()) return std::nullopt;
  const Fault first = *found;
  std::erase_if(faults_, concerns);
  return first;
}

void Line::forget_results(HandleIndex segment) {
  for (Question& question : questions_) {
    if (question.segment == segment) question.result = {};
  }
}

void Line::receive(engine::Arrival& arrival) {
  const engine::Header& header = arrival.header;
  if (verb_of(header) == Verb::refusal) {
    const Interval bounds{static_cast<Count>(header.first), static_cast<Count>(header.second)};
    faults_.push_back({header.word, ErrorClass::rma_range, bounds});
  } else if (verb_of(header) == Verb::failure) {
    faults_.push_back({header.word, ErrorClass::other, {}});
  } else if (!questions_.empty() && questions_.front().result.is_on_device()) {
    arrival.collect([this](Bytes bytes) {
      if (questions_.empty()) return;
      const Question& question = questions_.front();
      if (error_of([&] { copy(Buffer::of(bytes), question.result); }))
        faults_.push_back({question.segment, ErrorClass::other, {}});
      complete(ErrorClass::success);
    });
  } else if (!questions_.empty() && arrival.land(questions_.front().result, *this)) {
    complete(ErrorClass::success);
  }
}

// The first question's answer has landed.
void Line::complete(ErrorClass /*outcome*/) {
  if (!questions_.empty()) questions_.pop_front();
  if (!questions_.empty()) channel.expect_answer();
  finish_requests();
}

void Line::lose() {
  questions_.clear();
  transfers_.clear();
  unconfirmed_ = false;
  finish_requests();
}

}  // namespace tutti::onesided
