#include "coll/post.hpp"

#include <bit>

namespace tutti::coll {
namespace {

// A group in which each host has one rank, or that has one host, is all leaders.
struct Districts {
  Districts(Collective& call, int root)
      : hosts{call.state.placement.hosts}, levels{hosts ? Team{call}.split(*hosts, root) : Team{call}.split(1, root)} {}

  const std::optional<Partition>& hosts;
  const Team::Levels levels;
  const Team part = levels.part.rooted_at(levels.leader);
  const Team leaders = levels.leaders.rooted_at(levels.root);
  const IndexOf in_part = [this](int rank) { return part.wrap(hosts->place_in_own(rank) - levels.leader); };
  const IndexOf in_leaders = [this](int rank) {
    return leaders.wrap((hosts ? hosts->part_of(rank) : rank) - levels.root);
  };
};

}  // namespace

void Mailbag::add(int from, int to, const Buffer& contents) {
  const Head head{from, to, contents.size};
  const std::size_t at = bytes_.size();
  bytes_.resize(at + sizeof head + contents.size);
  std::memcpy(&bytes_[at], &head, sizeof head);
  copy(contents, Buffer::of(bytes_.data() + at + sizeof head, contents.size));
}

std::vector<Letter> Mailbag::letters() const {
  std::vector<Letter> letters;
  for (Bytes rest = Bytes{bytes_}.subspan(sizeof(Count)); !rest.empty();) {
    Head head{};
    std::memcpy(&head, rest.data(), sizeof head);
    letters.push_back({head.from, head.to, rest.subspan(sizeof head, head.size)});
    rest = rest.subspan(sizeof head + head.size);
  }
  return letters;
}

Mailbag Mailbag::take(const std::function<bool(int)>& is_taken) {
  Mailbag taken;
  Mailbag kept;
  for (const Letter& letter : letters()) (is_taken(letter.to) ? taken : kept).add(letter);
  *this = std::move(kept);
  return taken;
}

// The first message tells the length, and mostly holds all.
Routine Mailbag::pass_on(Team team, int to, Mailbag& out, int from, Mailbag& bag) {
  constexpr Count kFirst = 4 << 10;
  const Buffer sent = Buffer::of(out.bytes_);
  std::memcpy(sent.data, &sent.size, sizeof(Count));
  if (to != kProcNull) team.send(to, sent.part(0, kFirst));
  const bool sends_rest = to != kProcNull && !team.call.is_spoilt();
  std::vector<std::byte> came(from == kProcNull ? 0 : kFirst);
  if (from != kProcNull) team.receive(from, Buffer::of(came));
  co_await team.transfers();
  if (sends_rest) team.send(to, sent.part(kFirst));
  if (from != kProcNull) {
    Count size = 0;
    std::memcpy(&size, came.data(), sizeof size);
    came.resize(size);
    team.receive(from, Buffer::of(came).part(kFirst));
  }
  co_await team.transfers();
  if (!came.empty() && !team.call.is_spoilt())
    bag.bytes_.insert(bag.bytes_.end(), came.begin() + sizeof(Count), came.end());
}

// A letter moves by each bit of its distance in turn.
Routine exchange_letters(Team team, Mailbag& bag, const IndexOf& index_of) {
  for (int bit = 1; bit < team.size; bit *= 2) {
    Mailbag out = bag.take([&](int to) { return (team.wrap(index_of(to) - team.rank) & bit) != 0; });
    co_await Mailbag::pass_on(team, team.after(bit), out, team.after(-bit), bag);
  }
}

Routine scatter_letters(Team team, Mailbag& bag, const IndexOf& index_of) {
  Mailbag out;
  const int reach =
      team.rank == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(team.size))) : team.rank & -team.rank;
  if (team.rank != 0) co_await Mailbag::pass_on(team, kProcNull, out, team.rank - reach, bag);
  for (int bit = reach / 2; bit > 0; bit /= 2) {
    if (team.rank + bit >= team.size) continue;
    out = bag.take([&](int to) { return index_of(to) >= team.rank + bit; });
    co_await Mailbag::pass_on(team, team.rank + bit, out, kProcNull, bag);
  }
}

Routine gather_letters(Team team, Mailbag& bag) {
  Mailbag out;
  int bit = 1;
  for (; (team.rank & bit) == 0 && bit < team.size; bit *= 2) {
    if (team.rank + bit < team.size) co_await Mailbag::pass_on(team, kProcNull, out, team.rank + bit, bag);
  }
  if (team.rank == 0) co_return;
  std::swap(out, bag);
  co_await Mailbag::pass_on(team, team.rank - bit, out, kProcNull, bag);
}

Routine exchange_letters(Collective& call, Mailbag& bag) {
  const Districts way{call, 0};
  co_await gather_letters(way.part, bag);
  if (way.levels.leads()) co_await exchange_letters(way.leaders, bag, way.in_leaders);
  co_await scatter_letters(way.part, bag, way.in_part);
}

Routine scatter_letters(Collective& call, Mailbag& bag, int root) {
  const Districts way{call, root};
  if (way.levels.leads()) co_await scatter_letters(way.leaders, bag, way.in_leaders);
  co_await scatter_letters(way.part, bag, way.in_part);
}

Routine gather_letters(Collective& call, Mailbag& bag, int root) {
  const Districts way{call, root};
  co_await gather_letters(way.part, bag);
  if (way.levels.leads()) co_await gather_letters(way.leaders, bag);
}

}  // namespace tutti::coll
