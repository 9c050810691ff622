// Agreement among members that may die, given that every survivor learns of every death. It does no I/O.
//
// The members form a tree, in which one's parent is its nearest living ancestor, or else the lowest living member, the
// root. A member votes once its children have, and for them too; the root decides, and the decision goes back down.
// One whose parent dies sends the next its vote again, or the decision if it has one. So a new root cannot decide anew
// while a survivor knows an older decision.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

namespace tutti::comm {

// One member's vote, or all of them combined.
struct Ballot {
  std::array<int, 2> flags{~0, ~0};  // by group of an intercommunicator; combined by bitwise and
  std::vector<int> failed;           // ascending; a member is in the result if it is in any vote, or gave none
  std::vector<int> acknowledged;     // ascending; in the result if in every vote
  std::uint64_t context = 0;         // the result has one of the votes'
  std::uint64_t undecided_from = 0;  // the voters know the results of all their earlier agreements

  friend bool operator==(const Ballot&, const Ballot&) = default;
  static auto fields(auto& self) {
    return std::tie(self.flags, self.failed, self.acknowledged, self.context, self.undecided_from);
  }
};

// One member's part in one agreement. Call `advance` after any of the other functions, and after a death.
class Agreement {
 public:
  // The members to send `message()` to.
  using Addressees = std::vector<int>;
  using IsLost = std::function<bool(int member)>;

  void enter(int size, int self, const Ballot& vote);
  // These may come before `enter`, but not from a member that is known to be lost.
  void on_vote(int from, const Ballot& vote);
  void on_decision(Ballot decision);

  Addressees advance(const IsLost& is_lost);

  bool is_decided() const { return decision_.has_value(); }
  // The decision, or until there is one the votes so far.
  const Ballot& message() const { return decision_ ? *decision_ : tally_; }

 private:
  static constexpr int kFanout = 8;

  int parent(const IsLost& is_lost) const;
  void add_children(int member, const IsLost& is_lost, Addressees& living, std::vector<int>& dead) const;

  int size_ = 0;
  int self_ = 0;
  Ballot tally_;
  std::set<int> voters_;
  std::optional<Ballot> decision_;
  int told_parent_ = -1;
  std::set<int> told_children_;
};

}  // namespace tutti::comm
