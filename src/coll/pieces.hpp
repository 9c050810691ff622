// How streams pass through a board.
#pragma once

#include <algorithm>

#include "coll/board.hpp"

namespace tutti::coll::shared {

inline constexpr Count kPiece = Board::kSlotSize;
// How many pieces a rank posts ahead of those it reads, so that it seldom waits.
inline constexpr Count kLead = Board::kLockerSets - 1;
// A round has only so many pieces. Those of a reduction can be half full, since they hold whole elements.
inline constexpr Count kLongestStream = Board::kMaxPieces * kPiece / 4;

// A stream cut into pieces. An empty one still has a piece, which carries its size.
struct Cut {
  Count size;
  Count piece_size;

  Count pieces() const { return size <= piece_size ? 1 : (size + piece_size - 1) / piece_size; }
  Count offset(Count piece) const { return piece * piece_size; }
  Count length(Count piece) const { return std::clamp<Count>(size - offset(piece), 0, piece_size); }

  void pack_piece(const Buffer& from, Count piece, std::byte* to) const {
    const auto bytes = static_cast<std::size_t>(length(piece));
    if (bytes > 0) pack_to_shared(from, offset(piece), {to, bytes}, length(piece + 1));
  }
  void unpack_piece(const std::byte* from, Count piece, const Buffer& to) const {
    const Count fitting = std::min(length(piece), to.size - offset(piece));
    if (fitting <= 0) return;
    unpack_from_shared({from, static_cast<std::size_t>(fitting)}, to, offset(piece),
                       std::min(length(piece + 1), to.size - offset(piece) - fitting));
  }
};

}  // namespace tutti::coll::shared
