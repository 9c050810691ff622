// One cache line that two ranks pass back and forth, so that an answer goes out in the line that brought the question.
//
// Its holder puts a copy of its next slot in it. That arrives sooner than the slot, whose line the writer must first
// take from the reader's cache. The reader uses whichever it sees first, and holds the baton from then on.
#pragma once

#include <cstdint>
#include <utility>

#include "os/copy.hpp"
#include "transport/shm/slot.hpp"

namespace tutti::transport::shm {

class Baton {
 public:
  // Marks the slot with which the baton changes hands.
  static constexpr std::uint8_t kPassed = 0x40;

  // One of the two ranks starts.
  void join(Slot& line, bool starts) {
    (starts ? held_ : awaited_) = &line;
    own_side_ = starts;
    other_side_ = !starts;
  }

  // Null unless this rank holds it.
  Slot* give_up() {
    Slot* line = held_;
    if (line) awaited_ = std::exchange(held_, nullptr);
    return line;
  }
  // Both rings count from one, so a turn in the baton also says whose it is. The starter's is never zero.
  std::uint32_t mark_as_own(std::uint32_t turn) const { return 2 * turn + own_side_; }

  // Null unless it has come with a copy of the slot that has this turn.
  const Slot* peek(std::uint32_t turn) const {
    if (!awaited_ || awaited_->turn.load(std::memory_order_acquire) != 2 * turn + other_side_) return nullptr;
    os::ask_to_write(awaited_);  // while the program thinks of its answer
    return awaited_;
  }
  // Once the slot that passed it has been used, since the next frame that this rank sends overwrites the copy.
  void receive() { held_ = std::exchange(awaited_, nullptr); }

 private:
  Slot* held_ = nullptr;
  Slot* awaited_ = nullptr;
  std::uint32_t own_side_ = 0;
  std::uint32_t other_side_ = 0;
};

}  // namespace tutti::transport::shm
