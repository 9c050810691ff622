// The file is cut into windows, which are dealt to the aggregators in turn; one window for each makes a round.
// A rank writes to the aggregators in whose windows it has data, and to no others. Empty rounds are skipped.
#include "io/two_phase.hpp"

#include <algorithm>
#include <map>

#include "base/serial.hpp"
#include "coll/collective.hpp"
#include "coll/post.hpp"
#include "coll/routines.hpp"
#include "io/window.hpp"
#include "io/worker.hpp"

namespace tutti::io {
namespace {

constexpr Count kNever = INT64_MAX;

// What one rank has in one window.
struct Consignment {
  Count bytes = 0;
  std::vector<RunGroup> groups;
  Count offset = 0;             // in the stream of its owner's memory
  std::byte* packed = nullptr;  // while it is in flight
  static auto fields(auto& self) { return std::tie(self.bytes, self.groups); }
};

// At step k a rank works with the aggregator k ranks up, and serves the rank k down.
struct Step {
  Consignment mine;
  Consignment theirs;
};
using Steps = std::map<int, Step>;

class Rounds {
 public:
  Rounds(coll::Collective& call, const Participation& part)
      : call_{call},
        part_{part},
        view_{*part.access.view},
        writes_{part.access.direction == Direction::write},
        rank_{call.comm.rank},
        ranks_{call.comm.size()},
        aggregators_{part.tuning.aggregators},
        place_{std::find(aggregators_.begin(), aggregators_.end(), rank_) - aggregators_.begin()},
        window_size_{part.tuning.window_size()},
        position_{part.positions.begin},
        window_{part.access.direction} {}

  Count first_round() const { return part_.bounds.size() > 0 ? round_at(part_.bounds.begin) : kNever; }
  bool is_last_round() const { return round_ == round_at(part_.bounds.end - 1); }
  // The next in which this rank has data.
  Count own_round() const { return position_ < part_.positions.end ? round_at(view_.address_of(position_)) : kNever; }
  Steps& steps() { return steps_; }

  // Cuts this round's part of the access at the windows' edges, and writes to their aggregators.
  coll::Mailbag begin(Count round) {
    round_ = round;
    steps_.clear();
    coll::Mailbag bag;
    while (own_round() == round_) {
      const Count place = view_.address_of(position_) / window_size_ % std::ssize(aggregators_);
      const Range rest{position_, position_ + std::min(window_size_, part_.positions.end - position_)};
      const Count end = view_.position_from(window_of(place).end, rest);
      Consignment& consignment = steps_[(aggregators_[place] - rank_ + ranks_) % ranks_].mine;
      consignment = {.bytes = end - position_, .offset = position_ - part_.access.positions.begin};
      list_run_groups(view_.stream(), position_, consignment.bytes, consignment.groups);
      bag.add({rank_, aggregators_[place], Encoder{}.put(consignment).bytes()});
      position_ = end;
    }
    return bag;
  }

  // False if nobody has anything in this rank's window.
  bool open_window(const coll::Mailbag& bag) {
    const std::vector<coll::Letter> letters = bag.letters();
    if (letters.empty()) return false;
    const Range whole = window_of(place_);
    window_.cover({std::max(whole.begin, part_.bounds.begin), std::min(whole.end, part_.bounds.end)});
    for (const coll::Letter& letter : letters) {
      Consignment& consignment = steps_[(rank_ - letter.from + ranks_) % ranks_].theirs;
      consignment = Decoder{letter.bytes}.get<Consignment>();
      window_.name(consignment.groups);
    }
    return true;
  }

  void transfer_window() {
    const auto job = [this] { part_.outcome.attempt([this] { window_.transfer(part_.storage, part_.locks); }); };
    if (part_.in_background) {
      call_.include(start_in_background(job));
    } else {
      job();
    }
  }

  // Posts as many steps as the buffer holds, and returns the next. That cannot deadlock: the partners of the lowest
  // unfinished step have all posted it.
  Steps::iterator post_data(Steps::iterator first) {
    auto end = first;
    Count staged = 0;
    do {
      staged += staging_for(*end++);
    } while (end != steps_.end() && staged + staging_for(*end) <= part_.tuning.buffer_size - window_size_);
    std::byte* room = staging_.reserve(staged);
    for (auto step = first; step != end; ++step) post_step(step->first, step->second, room);
    if (first->first == 0) serve_self(first->second.mine);
    return end;
  }

  void finish_data(Steps::iterator step, Steps::iterator end) {
    for (; step != end; ++step) {
      const Consignment& consignment = writes_ ? step->second.theirs : step->second.mine;
      if (step->first == 0 || consignment.bytes == 0) continue;
      if (writes_) {
        window_.put(consignment.packed, consignment.groups);
      } else {
        move_memory(consignment);
      }
    }
  }

 private:
  int up(int step) const { return (rank_ + step) % ranks_; }
  int down(int step) const { return (rank_ - step + ranks_) % ranks_; }

  Count round_at(Count address) const { return address / window_size_ / std::ssize(aggregators_); }

  Range window_of(Count place) const {
    const Count begin = (round_ * std::ssize(aggregators_) + place) * window_size_;
    return {begin, begin + std::min(window_size_, INT64_MAX - begin)};
  }

  Count staging_for(const Steps::value_type& step) const {
    const Count own = part_.access.memory().is_plain() ? 0 : step.second.mine.bytes;
    return own + (step.first == 0 ? 0 : step.second.theirs.bytes);
  }

  // Between the user's memory and a consignment's packed bytes, unless those are the same.
  void move_memory(const Consignment& consignment) const {
    const Buffer memory = part_.access.memory().part(consignment.offset);
    const Buffer packed = Buffer::of(consignment.packed, consignment.bytes);
    writes_ ? copy(memory, packed) : copy(packed, memory);
  }

  void post_step(int step, Step& both, std::byte*& room) {
    const Buffer memory = part_.access.memory();
    if (Consignment& consignment = both.mine; consignment.bytes > 0) {
      consignment.packed =
          memory.is_plain() ? memory.data + consignment.offset : std::exchange(room, room + consignment.bytes);
      if (writes_) move_memory(consignment);
      if (step > 0) post(consignment, up(step), writes_);
    }
    if (Consignment& consignment = both.theirs; consignment.bytes > 0 && step > 0) {
      consignment.packed = std::exchange(room, room + consignment.bytes);
      if (!writes_) window_.get(consignment.groups, consignment.packed);
      post(consignment, down(step), !writes_);
    }
  }

  void post(const Consignment& consignment, int rank, bool sends) {
    const Buffer data = Buffer::of(consignment.packed, consignment.bytes);
    return sends ? call_.send(call_.comm, rank, data) : call_.receive(call_.comm, rank, data);
  }

  void serve_self(const Consignment& consignment) {
    if (writes_) return window_.put(consignment.packed, consignment.groups);
    window_.get(consignment.groups, consignment.packed);
    move_memory(consignment);
  }

  coll::Collective& call_;
  const Participation& part_;
  const View& view_;
  const bool writes_;
  const int rank_;
  const int ranks_;
  const std::vector<int>& aggregators_;
  const Count place_;  // among the aggregators
  const Count window_size_;

  Count round_ = 0;
  Count position_;
  Steps steps_;
  Window window_;
  Scratch staging_;
};

}  // namespace

coll::Routine two_phase(coll::Collective& call, const Participation& part) {
  const bool writes = part.access.direction == Direction::write;
  Rounds rounds{call, part};
  Count round = rounds.first_round();
  const coll::Reduction earliest{&round, &round, 1, &predefined_type(TypeId::mpi_int64_t),
                                 &predefined_op(OpId::mpi_min)};
  for (const coll::Arena::Mark mark = call.mark_scratch(); round != kNever; call.rewind_scratch(mark)) {
    coll::Mailbag bag = rounds.begin(round);
    co_await coll::exchange_letters(call, bag);
    round = rounds.own_round();
    if (!rounds.is_last_round()) co_await coll::allreduce(call, earliest);
    call.check();

    const bool has_window = rounds.open_window(bag);
    if (has_window && !writes) rounds.transfer_window();
    co_await call.transfers();
    for (auto step = rounds.steps().begin(); step != rounds.steps().end();) {
      const auto end = rounds.post_data(step);
      co_await call.transfers();
      call.check();
      rounds.finish_data(std::exchange(step, end), end);
    }
    if (has_window && writes) rounds.transfer_window();
    co_await call.transfers();
  }
}

}  // namespace tutti::io
