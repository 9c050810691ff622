#pragma once

#include <cstring>
#include <functional>
#include <vector>

#include "coll/team.hpp"

namespace tutti::coll {

// Letters between the ranks of a group, whose receivers need not know who writes, or how much. They are forwarded in
// bundles, by one leader for each host, so a rank's messages grow with the logarithm of the ranks.

struct Letter {
  int from;
  int to;
  Bytes bytes;
};

class Mailbag {
 public:
  void add(int from, int to, const Buffer& contents);
  void add(const Letter& letter) { add(letter.from, letter.to, Buffer::of(letter.bytes)); }
  // Those from one rank to another keep their order. They last until the bag changes.
  std::vector<Letter> letters() const;
  // Takes out the letters for some ranks.
  Mailbag take(const std::function<bool(int to)>& is_taken);

  // Sends `out` to one rank, and adds what another sends to `bag`. Either may be kProcNull.
  static Routine pass_on(Team team, int to, Mailbag& out, int from, Mailbag& bag);

 private:
  struct Head {
    int from;
    int to;
    Count size;
  };

  std::vector<std::byte> bytes_ = std::vector<std::byte>(sizeof(Count));  // after room for their length
};

// Each leaves a rank with the letters that are for it. In the second only the root has any at first, and in the third
// all are for the root.
Routine exchange_letters(Collective& call, Mailbag& bag);
Routine scatter_letters(Collective& call, Mailbag& bag, int root);
Routine gather_letters(Collective& call, Mailbag& bag, int root);

// The same within one team, in which `index_of` finds the member that takes a rank's letters. Its rank 0 is the root.
using IndexOf = std::function<int(int rank)>;
Routine exchange_letters(Team team, Mailbag& bag, const IndexOf& index_of);
Routine scatter_letters(Team team, Mailbag& bag, const IndexOf& index_of);
Routine gather_letters(Team team, Mailbag& bag);

}  // namespace tutti::coll
