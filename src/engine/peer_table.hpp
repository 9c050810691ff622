#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/types.hpp"

namespace tutti::engine {

// An object for each peer in use, in memory that does not grow with the job. None is ever removed.
template <class T>
class PeerTable {
 public:
  PeerTable() { grow(); }

  [[gnu::always_inline]] T* find(PeerId peer) const {
    const Slot* slot = &slots_[home_of(peer)];
    while (slot->peer != peer) [[unlikely]] {
        if (!slot++->object) return nullptr;
      }
    return slot->object;
  }

  T& add(PeerId peer, std::unique_ptr<T> object) {
    if (2 * objects_.size() >= homes()) grow();
    place({peer, object.get()});
    return *objects_.emplace_back(std::move(object));
  }

  const std::vector<std::unique_ptr<T>>& all() const { return objects_; }

 private:
  struct Slot {
    PeerId peer{-1};
    T* object = nullptr;
  };

  // Peers are often evenly spaced, which the golden ratio spreads out.
  std::uint32_t home_of(PeerId peer) const { return static_cast<std::uint32_t>(peer) * 0x9e3779b9U >> shift_; }
  std::size_t homes() const { return std::size_t{1} << (32 - shift_); }

  void place(Slot entry) {
    Slot* slot = &slots_[home_of(entry.peer)];
    while (slot->object) ++slot;
    *slot = entry;
  }

  // The slots behind the last home could hold every object, so a search never wraps round.
  void grow() {
    --shift_;
    for (const Slot& entry : std::exchange(slots_, std::vector<Slot>(homes() * 3 / 2))) {
      if (entry.object) place(entry);
    }
  }

  std::vector<Slot> slots_;
  int shift_ = 29;
  std::vector<std::unique_ptr<T>> objects_;
};

}  // namespace tutti::engine
