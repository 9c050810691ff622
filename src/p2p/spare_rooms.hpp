#pragma once

#include <array>
#include <memory>
#include <new>
#include <vector>

#include "base/types.hpp"

namespace tutti::p2p {

// Memory for messages that come before their receives. At these sizes malloc gives pages back to the kernel, and each
// message would fault them in again.
class SpareRooms {
 public:
  using Room = std::unique_ptr<std::byte[]>;

  // Null if there is no memory.
  Room take(Count size) {
    if (!is_kept(size)) return Room{new (std::nothrow) std::byte[size]};
    std::vector<Room>& shelf = shelves_[grains_in(size)];
    if (shelf.empty()) return Room{new (std::nothrow) std::byte[grains_in(size) * kGrain]};
    Room room = std::move(shelf.back());
    shelf.pop_back();
    bytes_ -= grains_in(size) * kGrain;
    return room;
  }

  void give_back(Room room, Count size) {
    if (!is_kept(size) || bytes_ >= kMostBytes) return;
    bytes_ += grains_in(size) * kGrain;
    shelves_[grains_in(size)].push_back(std::move(room));
  }

 private:
  static constexpr Count kGrain = 8 << 10;
  static constexpr Count kLargest = 128 << 10;
  static constexpr Count kMostBytes = 1 << 20;

  static bool is_kept(Count size) { return size > kGrain && size <= kLargest; }
  static Count grains_in(Count size) { return (size + kGrain - 1) / kGrain; }

  std::array<std::vector<Room>, kLargest / kGrain + 1> shelves_;
  Count bytes_ = 0;
};

}  // namespace tutti::p2p
