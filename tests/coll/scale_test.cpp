// Start-up, a split and a halo with the real code, counting what the busiest process allocates and sends.
#include <gtest/gtest.h>

#include <cmath>
#include <deque>

#include "coll/colors.hpp"
#include "engine/peer_table.hpp"
#include "launcher/daemon/address_book.hpp"
#include "simulation.hpp"

namespace {

using tutti::Count;
using tutti::coll::Simulation;

struct Account {
  Count held = 0;
  Count most = 0;
};
std::array<Account, 100'000> accounts;

struct alignas(std::max_align_t) Receipt {
  int payer;
  Count size;
};

Count take_most_bytes() {
  const Count most = std::ranges::max(accounts, {}, &Account::most).most;
  accounts.fill({});
  return most;
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  auto* receipt = new (std::malloc(sizeof(Receipt) + size)) Receipt{Simulation::running, static_cast<Count>(size)};
  if (receipt->payer >= 0) {
    Account& account = accounts[receipt->payer];
    account.most = std::max(account.most, account.held += receipt->size);
  }
  return receipt + 1;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (!memory) return;
  Receipt* receipt = static_cast<Receipt*>(memory) - 1;
  if (receipt->payer >= 0) accounts[receipt->payer].held -= receipt->size;
  std::free(receipt);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return operator new(size); }

namespace tutti::coll {
namespace {

constexpr int kPerHost = 125;

struct Cost {
  Count bytes = 0;
  Count messages = 0;
};

int side_of(int ranks) { return static_cast<int>(std::lround(std::cbrt(ranks))); }

std::vector<int> halo_of(int rank, int ranks) {
  std::vector<int> neighbours;
  for (const int step : {1, side_of(ranks), side_of(ranks) * side_of(ranks)}) {
    neighbours.push_back((rank + ranks - step) % ranks);
    neighbours.push_back((rank + step) % ranks);
  }
  return neighbours;
}

// The daemons, in their tree, while every rank publishes its address and asks for its neighbours'.
Cost start_up(int ranks) {
  constexpr int kFanout = 32;
  const int hosts = ranks / kPerHost;
  const wire::Placement placement{ranks, [](int rank) { return rank / kPerHost; }};
  const auto address_of = [](int rank) {
    return fmt::format("tcp=l4/64/{0},{1},10.1.0.{0}|", rank / kPerHost, 32768 + rank * 7919 % 28000);
  };
  std::deque<wire::Frame> wires;
  std::vector<Count> frames(hosts);
  Count answers = 0;
  std::deque<launcher::AddressBook> books;
  for (int node = 0; node < hosts; ++node) {
    const auto next_node = [node](int host) {
      while (host > node && (host - 1) / kFanout != node) host = (host - 1) / kFanout;
      return host >= node ? host : (node - 1) / kFanout;
    };
    const auto to_node = [&, node](int to, const wire::Frame& frame) {
      Simulation::running = -1;
      wires.emplace_back(frame).destination = to;
      ++frames[node], ++frames[to];
      Simulation::running = node;
    };
    const auto to_rank = [&](int, const wire::Address& address) {
      answers += address.record == address_of(address.rank);
    };
    Simulation::running = node;
    books.emplace_back(JobId{}, placement, launcher::AddressBook::Ways{node, next_node, to_node, to_rank});
  }
  for (int rank = 0; rank < ranks; ++rank) {
    launcher::AddressBook& book = books[Simulation::running = rank / kPerHost];
    book.publish(rank, address_of(rank));
    for (const int neighbour : halo_of(rank, ranks)) book.look_up(rank, neighbour);
  }
  for (; !wires.empty(); wires.pop_front()) {
    const wire::Frame& frame = wires.front();
    launcher::AddressBook& book = books[Simulation::running = frame.destination];
    frame.kind == wire::Kind::host_query ? book.on_query(frame.as<launcher::HostQuery>())
                                         : book.on_addresses(frame.as<launcher::HostAddresses>());
  }
  Simulation::running = -1;
  books.clear();
  EXPECT_EQ(answers, 6 * ranks);
  return {take_most_bytes(), std::ranges::max(frames)};
}

Routine split_and_exchange(Collective& call) {
  const int rank = call.comm.rank;
  const int ranks = call.comm.size();
  const int columns = side_of(ranks);
  Alike column;
  co_await find_alike(call, {rank % columns, rank, {}}, column);
  EXPECT_TRUE((column.ranks.runs ==
               std::vector<RankSet::Run>{{rank % columns, columns, (ranks - rank % columns - 1) / columns + 1}}));

  const std::vector<int> halo = halo_of(rank, ranks);
  call.comm.neighbors = std::make_shared<Neighbors>(Neighbors{halo, halo, true});
  engine::PeerTable<int> peers;
  for (const int neighbour : halo) peers.add(PeerId{neighbour}, std::make_unique<int>());
  std::vector<int> heard(halo.size());
  const Blocks from = Blocks::repeated(Buffer::of(bytes_of(rank)));
  const Blocks to{heard.data(), sizeof(int)};
  co_await neighbor_alltoall(call, from, to);
  EXPECT_EQ(heard, halo);
}

Cost run_ranks(int ranks) {
  Simulation simulation;
  for (int rank = 0; rank < ranks; ++rank) simulation.hosts.push_back(rank / kPerHost);
  const Count messages = simulation.run([](Collective& call, int) { return split_and_exchange(call); }).messages;
  return {take_most_bytes(), messages};
}

TEST(Scale, NoProcessGrowsFasterThanTheHosts) {
#ifdef __SANITIZE_ADDRESS__
  for (const int ranks : {1000, 10'000}) {
#else
  for (const int ranks : {1000, 10'000, 100'000}) {
#endif
    const Cost daemon = start_up(ranks);
    const Cost rank = run_ranks(ranks);
    fmt::print("{} ranks: a daemon {} KiB and {} messages, a rank {} KiB and {} messages\n", ranks, daemon.bytes >> 10,
               daemon.messages, rank.bytes >> 10, rank.messages);
    for (const Cost cost : {daemon, rank}) {
      EXPECT_LE(cost.bytes, (64 + 2 * ranks / kPerHost) << 10);
      EXPECT_LE(cost.messages, 64 + 6 * ranks / kPerHost);
    }
  }
}

}  // namespace
}  // namespace tutti::coll
