#include "coll/colors.hpp"

#include <algorithm>
#include <map>
#include <queue>

#include "base/serial.hpp"
#include "coll/post.hpp"
#include "coll/routines.hpp"

namespace tutti::coll {
namespace {

// Each host's leader sums up its ranks of one color, and writes to the leader that keeps that color. The keeper merges
// the hosts' ranks, and answers each.

// Ranks that are evenly spaced, and whose keys are too.
struct Stretch {
  std::int64_t key;
  std::int64_t key_step;
  RankSet::Run ranks;
};

struct Share {
  std::int64_t color = 0;
  Context context;
  std::vector<Stretch> stretches;
  static auto fields(auto& self) { return std::tie(self.color, self.context, self.stretches); }

  void add(std::int64_t key, int rank) {
    if (!stretches.empty()) {
      Stretch& last = stretches.back();
      auto& [first, step, count] = last.ranks;
      if (count == 1) last = {last.key, key - last.key, {first, rank - first, 1}};
      if (key == last.key + count * last.key_step && rank == first + count * step) return void(++count);
    }
    stretches.push_back({key, 0, {rank, 0, 1}});
  }
};

struct Member {
  Choice choice;
  int rank;
};

std::vector<Member> members_in(const Mailbag& bag) {
  std::vector<Member> members;
  for (const Letter& letter : bag.letters()) members.push_back({Decoder{letter.bytes}.get<Choice>(), letter.from});
  std::ranges::sort(members, {}, [](const Member& one) {
    return std::tuple{one.choice.color, one.choice.key, one.rank};
  });
  return members;
}

Mailbag write_to_keepers(const Comm& comm, const Partition& hosts, const std::vector<Member>& members) {
  Mailbag bag;
  for (auto next = members.begin(); next != members.end();) {
    Share share{next->choice.color, next->choice.context};
    for (; next != members.end() && next->choice.color == share.color; ++next) share.add(next->choice.key, next->rank);
    const std::uint64_t hash = static_cast<std::uint64_t>(share.color) * 0x9e3779b97f4a7c15 >> 32;
    const int keeper = hosts.leaders()[hash * hosts.size() >> 32];
    if (share.color != kUndefined) bag.add({comm.rank, keeper, Encoder{}.put(share).bytes()});
  }
  return bag;
}

// Empty if it takes more than so many runs.
RankSet merge(std::vector<Stretch> stretches, std::size_t most_runs) {
  const auto comes_later = [](const Stretch& a, const Stretch& b) {
    return std::pair{a.key, a.ranks.first} > std::pair{b.key, b.ranks.first};
  };
  std::priority_queue waiting{comes_later, std::move(stretches)};
  RankSet merged;
  while (!waiting.empty() && merged.runs.size() <= most_runs) {
    const auto [key, key_step, ranks] = waiting.top();
    waiting.pop();
    merged.add(ranks.first);
    if (ranks.count > 1)
      waiting.push({key + key_step, key_step, {ranks.first + ranks.step, ranks.step, ranks.count - 1}});
  }
  return merged.runs.size() <= most_runs ? merged : RankSet{};
}

Mailbag answer_leaders(const Comm& comm, const Mailbag& bag) {
  std::map<std::int64_t, std::pair<Share, std::vector<int>>> kept;
  for (const Letter& letter : bag.letters()) {
    const auto share = Decoder{letter.bytes}.get<Share>();
    auto& [all, leaders] = kept[share.color];
    all.context = share.context;
    all.stretches.insert(all.stretches.end(), share.stretches.begin(), share.stretches.end());
    leaders.push_back(letter.from);
  }
  Mailbag answers;
  for (auto& [color, entry] : kept) {
    auto& [all, leaders] = entry;
    const Alike alike{merge(std::move(all.stretches), comm.size() / leaders.size()), all.context};
    const std::vector<std::byte> answer = Encoder{}.put(color).put(alike).take();
    for (const int leader : leaders) answers.add({comm.rank, leader, answer});
  }
  return answers;
}

Mailbag answer_members(const Comm& comm, const Mailbag& bag, const std::vector<Member>& members) {
  Mailbag answers;
  for (const Letter& letter : bag.letters()) {
    Decoder answer{letter.bytes};
    const auto color_of = [](const Member& member) { return member.choice.color; };
    const auto color = answer.get<std::int64_t>();
    for (auto member = std::ranges::lower_bound(members, color, {}, color_of);
         member != members.end() && color_of(*member) == color; ++member)
      answers.add({comm.rank, member->rank, answer.rest()});
  }
  return answers;
}

}  // namespace

Routine find_alike(Collective& call, Choice own, Alike& alike) {
  const Partition& hosts = *call.state.placement.hosts;
  const Team::Levels levels = Team{call}.split(hosts, 0);
  const IndexOf in_part = [&](int rank) { return hosts.place_in_own(rank); };
  const IndexOf in_leaders = [&](int rank) { return hosts.part_of(rank); };
  Mailbag bag;
  bag.add({call.comm.rank, hosts.own_members()[0], bytes_of(own)});
  co_await gather_letters(levels.part, bag);
  if (levels.leads()) {
    const std::vector<Member> members = members_in(bag);
    bag = write_to_keepers(call.comm, hosts, members);
    co_await exchange_letters(levels.leaders, bag, in_leaders);
    bag = answer_leaders(call.comm, bag);
    co_await exchange_letters(levels.leaders, bag, in_leaders);
    bag = answer_members(call.comm, bag, members);
  }
  co_await scatter_letters(levels.part, bag, in_part);
  for (const Letter& letter : bag.letters()) alike = Decoder{letter.bytes}.get<Alike>();

  int is_lacking = own.color != kUndefined && alike.ranks.runs.empty();
  const Reduction any{&is_lacking, &is_lacking, 1, &predefined_type(TypeId::mpi_int), &predefined_op(OpId::mpi_max)};
  co_await allreduce(call, any);
  if (is_lacking) alike = {};
  if (!is_lacking && own.color == kUndefined) alike.ranks.add(call.comm.rank);
}

}  // namespace tutti::coll
