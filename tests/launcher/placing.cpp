// The parsers and the arithmetic that decide where ranks go.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/error.hpp"
#include "launcher/options/options.hpp"
#include "wire/placement.hpp"

namespace tutti::launcher {
namespace {

using host::Level;
using os::CpuList;

std::string text_of(const std::vector<Host>& hosts) {
  std::string text;
  for (const Host& host : hosts) text += fmt::format("{}{}*{}", text.empty() ? "" : " ", host.name, host.slots);
  return text;
}

template <class Parse>
std::string outcome(Parse parse) {
  try {
    return text_of(parse());
  } catch (const Error& error) {
    return error.detail;
  }
}

std::string hostfile(std::string_view text) {
  return outcome([&] { return parse_hostfile(text, "f"); });
}

std::string slurm(std::string_view nodes, std::string_view counts = "") {
  return outcome([&] { return parse_slurm_hosts(nodes, counts); });
}

TEST(Hosts, HostfileTakesWhatPeopleWrite) {
  for (const char* text : {"a slots=2\nb\n", "a:2\r\nb:1", "\xEF\xBB\xBF  a\tSLOTS = 2 # two\n\n \t\nb\n", "a\nb\nA\n",
                           "a : 2 ifhn=x\rb max_slots=1\rc slots=0", "a slots=2 max-slots=8\nb cpu=1"}) {
    EXPECT_EQ(hostfile(text), "a*2 b*1") << text;
  }
  EXPECT_EQ(hostfile("me@a:2\nb user=you\nfe80::1 slots=2\n[::2]:3"), "me@a*2 you@b*1 fe80::1*2 ::2*3");
}

TEST(Hosts, BadHostfileLineIsNamed) {
  for (const char* line : {"a@b@c", "-oOption", "me@-o", "a slots=", "a slots=-1", "a:x", "a 4", "a,b", "a;b", "a slot",
                           "a slots=99999999999", "a port=22", "$(a)"}) {
    EXPECT_EQ(hostfile(std::string{"ok\r\n\n"} + line).substr(0, 11), "f, line 3: ") << line;
  }
  EXPECT_EQ(hostfile("# nobody\n"), "f names no host with a slot.");
}

TEST(Hosts, SlurmListsExpand) {
  EXPECT_EQ(slurm("n"), "n*1");
  EXPECT_EQ(slurm("c[1-2]"), "c1*1 c2*1");
  EXPECT_EQ(slurm("host-[001-002]"), "host-001*1 host-002*1");
  EXPECT_EQ(slurm("b04-[09-10]"), "b04-09*1 b04-10*1");
  EXPECT_EQ(slurm("a,b[001,003],c", "4(x3),2"), "a*4 b001*4 b003*4 c*2");
  EXPECT_EQ(slurm("r[1-2]n[9-10].ib"), "r1n9.ib*1 r1n10.ib*1 r2n9.ib*1 r2n10.ib*1");
  EXPECT_EQ(slurm("c[1-"), "The bracket in 'c[1-' is not closed.");
  EXPECT_EQ(slurm("c[1-99999999999]").substr(0, 20), "A job can have up to");
}

TEST(Mapping, RanksFillOrGoRoundTheHosts) {
  const std::vector<Host> hosts{{"a", 2}, {"b", 1}};
  EXPECT_EQ(map_ranks(hosts, 2, {}), (std::vector{0, 0}));
  EXPECT_EQ(map_ranks(hosts, 7, {}), (std::vector{0, 0, 0, 0, 0, 1, 1}));
  EXPECT_EQ(map_ranks({{"a", 2}, {"b", 2}}, 6, {}), (std::vector{0, 0, 0, 1, 1, 1}));
  EXPECT_EQ(map_ranks(hosts, 5, {.by_host = true}), (std::vector{0, 1, 0, 0, 1}));
  EXPECT_EQ(map_ranks(hosts, 5, {.per_host = 2}), (std::vector{0, 0, 1, 1, 0}));
}

TEST(Mapping, PlacementAgreesWithAPlainList) {
  std::mt19937 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<int> hosts(1 + random() % 40);
    const std::size_t period = 1 + random() % 12;
    for (std::size_t i = 0; i < hosts.size(); ++i) hosts[i] = i < period ? random() % 3 : hosts[i - period];
    const wire::Placement placement{hosts};
    std::vector<int> on_first;
    for (int rank = 0; rank < std::ssize(hosts); ++rank) {
      ASSERT_EQ(placement.host_of(rank), hosts[rank]);
      if (hosts[rank] == 0) on_first.push_back(rank);
    }
    ASSERT_EQ(placement.ranks_on(0, static_cast<int>(hosts.size())), on_first);
  }
}

// Two packages of two cores of two threads, numbered as Linux does.
std::vector<CpuList> objects(Level level) {
  switch (level) {
    case Level::thread: return {{0}, {4}, {1}, {5}, {2}, {6}, {3}, {7}};
    case Level::core: return {{0, 4}, {1, 5}, {2, 6}, {3, 7}};
    case Level::package: return {{0, 1, 4, 5}, {2, 3, 6, 7}};
    default: return {{0, 1, 2, 3, 4, 5, 6, 7}};
  }
}

std::vector<CpuList> bound(int ranks, std::vector<std::string> words) {
  words.emplace_back("program");
  host::Map map;
  for (std::size_t level = 0; level < map.levels.size(); ++level)
    map.levels[level] = objects(static_cast<Level>(level));
  return bind_ranks(parse_options(words).binding, std::vector<int>(ranks), map);
}

TEST(Binding, DefaultLeavesRoomForASecondJob) {
  EXPECT_EQ(bound(2, {}), objects(Level::package));
  EXPECT_EQ(bound(4, {}), objects(Level::core));
  EXPECT_EQ(bound(8, {}), objects(Level::thread));
  EXPECT_EQ(bound(9, {}), std::vector(9, objects(Level::machine).front()));
}

host::Map made_up(const char* host) {
  setenv("TUTTI_MADE_UP_HOST", host, 1);
  host::Map map = host::discover(false);
  unsetenv("TUTTI_MADE_UP_HOST");
  return map;
}

// Every count of ranks uses each CPU once, and from `domains` on keeps each rank within a domain.
void expect_ranks_within_domains(const host::Map& map, int domains) {
  const CpuList& all = map.objects(Level::machine).front();
  for (int ranks = 2; ranks <= std::ssize(all); ++ranks) {
    const std::vector<CpuList> shares = bind_ranks({}, std::vector<int>(ranks), map);
    ASSERT_EQ(std::ssize(shares), ranks);
    CpuList used;
    for (const CpuList& share : shares) {
      ASSERT_FALSE(share.empty()) << ranks;
      ASSERT_GE(map.seat_of(share).socket, 0) << ranks;
      ASSERT_TRUE(ranks < domains || map.seat_of(share).domain >= 0) << ranks;
      used.insert(used.end(), share.begin(), share.end());
    }
    std::ranges::sort(used);
    ASSERT_EQ(used, all) << ranks;
  }
}

TEST(Binding, DefaultKeepsRanksWithinDomainsOfTwoLargeSockets) {
  const host::Map map = made_up("pack:2 numa:4 l3:2 core:8 pu:1");
  expect_ranks_within_domains(map, 8);
  EXPECT_EQ(map.seat_of(bind_ranks({}, std::vector<int>(12), map)[5]).socket, 0);
  EXPECT_EQ(map.seat_of(bind_ranks({}, std::vector<int>(12), map)[6]).socket, 1);
}

TEST(Binding, DefaultDoesNotGoByTheNumbersOfCpus) {
  const host::Map map = made_up("pack:2 numa:2 core:2 pu:2(indexes=0,8,4,12,2,10,6,14,1,9,5,13,3,11,7,15)");
  expect_ranks_within_domains(map, 4);
  EXPECT_EQ(bind_ranks({}, std::vector<int>(2), map)[0], (CpuList{0, 2, 4, 6, 8, 10, 12, 14}));
}

TEST(Binding, DefaultUsesPerformanceCoresFirst) {
  host::Map map = made_up("pack:1 core:24 pu:1");
  map.core_kinds = {os::parse_cpu_list("16-23"), os::parse_cpu_list("0-15")};
  EXPECT_EQ(bind_ranks({}, std::vector<int>(2), map), (std::vector<CpuList>{{16, 17, 18, 19}, {20, 21, 22, 23}}));
  EXPECT_EQ(bind_ranks({}, std::vector<int>(8), map).front(), CpuList{16});
  EXPECT_EQ(bind_ranks({}, std::vector<int>(24), map), map.objects(Level::core));
}

TEST(Binding, OptionsOfBothPeers) {
  using Lists = std::vector<CpuList>;
  EXPECT_EQ(bound(2, {"--bind-to", "core"}), (Lists{{0, 4}, {1, 5}}));
  EXPECT_EQ(bound(3, {"--bind-to", "CORE", "--map-by=socket"}), (Lists{{0, 4}, {2, 6}, {1, 5}}));
  EXPECT_EQ(bound(2, {"--map-by", "slot:PE=2"}), objects(Level::package));
  EXPECT_EQ(bound(2, {"-bind-to", "core:2"}), objects(Level::package));
  EXPECT_EQ(bound(2, {"--cpus-per-proc", "2", "--bind-to", "core"}), objects(Level::package));
  EXPECT_EQ(bound(2, {"--map-by", "slot:PE=2", "--bind-to", "socket"}), objects(Level::package));
  EXPECT_EQ(bound(2, {"--map-by", "socket", "--bind-to", "none"}), Lists(2, objects(Level::machine).front()));
  EXPECT_EQ(bound(4, {"--map-by", "ppr:2:socket", "--bind-to", "core"}), objects(Level::core));
}

}  // namespace
}  // namespace tutti::launcher
