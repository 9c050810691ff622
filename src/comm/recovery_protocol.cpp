#include "comm/recovery_protocol.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tutti::comm {
namespace {

std::vector<int> either(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> result;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result));
  return result;
}

std::vector<int> both(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<int> result;
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result));
  return result;
}

Ballot combine(const Ballot& a, const Ballot& b) {
  return {.flags = {a.flags[0] & b.flags[0], a.flags[1] & b.flags[1]},
          .failed = either(a.failed, b.failed),
          .acknowledged = both(a.acknowledged, b.acknowledged),
          .context = a.context,
          .undecided_from = std::min(a.undecided_from, b.undecided_from)};
}

}  // namespace

void Agreement::enter(int size, int self, const Ballot& vote) {
  size_ = size;
  self_ = self;
  on_vote(self, vote);
}

void Agreement::on_vote(int from, const Ballot& vote) {
  tally_ = voters_.empty() ? vote : combine(tally_, vote);
  voters_.insert(from);
}

void Agreement::on_decision(Ballot decision) {
  if (!decision_) decision_ = std::move(decision);
}

// The root is its own.
int Agreement::parent(const IsLost& is_lost) const {
  for (int member = self_; member > 0;) {
    member = (member - 1) / kFanout;
    if (!is_lost(member)) return member;
  }
  int lowest = 0;
  while (lowest != self_ && is_lost(lowest)) ++lowest;
  return lowest;
}

void Agreement::add_children(int member, const IsLost& is_lost, Addressees& living, std::vector<int>& dead) const {
  for (int child = member * kFanout + 1; child <= (member + 1) * kFanout && child < size_; ++child) {
    if (child == self_) continue;
    (is_lost(child) ? dead : living).push_back(child);
    if (is_lost(child)) add_children(child, is_lost, living, dead);
  }
}

Agreement::Addressees Agreement::advance(const IsLost& is_lost) {
  if (size_ == 0) return {};
  const int above = parent(is_lost);
  Addressees children;
  std::vector<int> dead;
  add_children(self_, is_lost, children, dead);
  if (above == self_ && self_ != 0) {
    dead.push_back(0);
    add_children(0, is_lost, children, dead);
  }

  const auto has_voted = [&](int member) { return voters_.contains(member); };
  if (!decision_) {
    if (!std::ranges::all_of(children, has_voted)) return {};
    std::erase_if(dead, has_voted);
    std::ranges::sort(dead);
    tally_.failed = either(tally_.failed, dead);
    if (above == self_) decision_ = tally_;
  }
  std::erase_if(children, [&](int child) { return !decision_ || !told_children_.insert(child).second; });
  if (above != self_ && std::exchange(told_parent_, above) != above) children.push_back(above);
  return children;
}

}  // namespace tutti::comm
