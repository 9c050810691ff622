// Agreements in seeded orders, in which members die at any moment and the others hear of it late.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "comm/recovery_protocol.hpp"

namespace tutti::comm {
namespace {

struct Member {
  Agreement agreement;
  std::set<int> known_lost;
  bool has_entered = false;
  bool is_dead = false;
};

void agree_despite_deaths(unsigned seed) {
  std::mt19937 random{seed};
  const int size = 1 + static_cast<int>(random() % 90);
  std::vector<Member> members(size);
  std::vector<std::function<void()>> events;
  std::map<std::pair<int, int>, std::deque<std::pair<bool, Ballot>>> wires;
  const auto act = [&](auto& again, int self, const std::function<void(Member&)>& event) -> void {
    Member& member = members[self];
    if (member.is_dead) return;
    event(member);
    for (const int to : member.agreement.advance([&](int other) { return member.known_lost.contains(other); })) {
      wires[{self, to}].emplace_back(member.agreement.is_decided(), member.agreement.message());
      events.emplace_back([&, self, to] {
        const auto message = wires[{self, to}].front();
        wires[{self, to}].pop_front();
        if (members[to].known_lost.contains(self)) return;
        again(again, to, [&](Member& it) {
          message.first ? it.agreement.on_decision(message.second) : it.agreement.on_vote(self, message.second);
        });
      });
    }
  };
  for (int self = 0; self < size; ++self) {
    const Ballot vote{.flags = {~(1 << self % 31), 0}, .context = static_cast<std::uint64_t>(self)};
    events.emplace_back([&, self, vote] {
      act(act, self, [&](Member& it) { it.has_entered = true, it.agreement.enter(size, self, vote); });
    });
  }
  while (!events.empty()) {
    std::swap(events[random() % events.size()], events.back());
    const auto event = std::move(events.back());
    events.pop_back();
    event();
    const int victim = static_cast<int>(random() % std::min(size, seed % 2 ? 12 : size));
    if (random() % (size + 8) != 0 || std::exchange(members[victim].is_dead, true)) continue;
    for (int self = 0; self < size; ++self)
      events.emplace_back([&, self, victim] { act(act, self, [&](Member& it) { it.known_lost.insert(victim); }); });
  }
  const auto first = std::ranges::find(members, false, &Member::is_dead);
  for (int self = 0; self < size && first != members.end(); ++self) {
    const Ballot& decision = first->agreement.message();
    const bool has_failed = std::ranges::binary_search(decision.failed, self);
    ASSERT_TRUE(members[self].has_entered || has_failed) << seed;
    if (members[self].is_dead) continue;
    ASSERT_TRUE(members[self].agreement.is_decided() && members[self].agreement.message() == decision) << seed;
    ASSERT_TRUE(!has_failed && (decision.flags[0] & 1 << self % 31) == 0) << seed;
  }
}

TEST(Agreement, SurvivorsDecideAlike) {
  for (unsigned seed = 0; seed < 2000 && !HasFailure(); ++seed) agree_despite_deaths(seed);
}

}  // namespace
}  // namespace tutti::comm
