// What transport.hpp promises, held to every transport. FI_PROVIDER picks the provider of ofi.
#include <dlfcn.h>
#include <poll.h>

#include <algorithm>
#include <random>

#include "object/context.hpp"
#include "os/process.hpp"
#include "transport/rig.hpp"

namespace tutti::transport::test {
namespace {

class Contract : public testing::TestWithParam<std::string> {
 protected:
  // Shared memory has no connections: the launcher admits its peers, and reports their deaths.
  static bool is_shm() { return GetParam() == "shm"; }
  static bool is_network() { return !is_shm() && GetParam() != "fake"; }
};

// Starts an operation that may be posted, and notes one that was done at once.
void start(Rig& rig, Outcome& outcome, const std::function<Sent()>& attempt) {
  const Sent sent = rig.insist(attempt);
  if (sent != Sent::posted) outcome.complete(sent == Sent::done ? ErrorClass::success : ErrorClass::proc_failed);
}

bool finish(Rig& rig, Outcome& outcome) {
  rig.until([&] { return !outcome.results.empty(); });
  return outcome.is_success();
}

// libfabric 2's shm provider crashes if two endpoints of one process call each other at once: smr_map_to_region then
// leaves out smr_map_to_endpoint. Ranks are never in one process.
bool cannot_cross_calls_in_one_process() {
  void* const libfabric = dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!libfabric || os::variable("FI_PROVIDER") != "shm") return false;
  return reinterpret_cast<std::uint32_t (*)()>(dlsym(libfabric, "fi_version"))() >> 16 >= 2;
}

TEST_P(Contract, FramesArriveWholeAndInOrderWhenAllCallAtOnce) {
  constexpr int kRanks = 3;
  constexpr std::size_t kFrames = 150;
  Rig rig{GetParam(), kRanks};
  if (cannot_cross_calls_in_one_process()) GTEST_SKIP() << "this provider cannot do it within one process";
  std::vector<Link*> links;
  for (int from = 0; from < kRanks; ++from) {
    for (const int step : {1, 2}) links.push_back(&rig[from].link(rig[(from + step) % kRanks]));
  }
  std::mt19937 random{7};  // NOLINT(cert-msc51-cpp)
  for (std::size_t number = 0; number < kFrames; ++number) {
    for (Link* link : links) {
      const std::size_t most = link->traits.max_frame;
      ASSERT_GE(most, 1024U);
      rig.send(*link, number, number < 70 ? number : number == 70 ? most : random() % most >> random() % 8);
    }
  }
  for (int to = 0; to < kRanks; ++to) {
    const Recorder& heard = rig[to].heard[0];
    rig.until([&] { return heard.frames.size() == 2 * kFrames; });
    for (const int step : {1, 2}) EXPECT_TRUE(came_in_order(heard, (to + step) % kRanks, kFrames));
  }
}

TEST_P(Contract, OneTalkativePeerDoesNotHideAnother) {
  Rig rig{GetParam(), 3};
  for (int round = 0; round < 80; ++round) rig.join(round == 79 ? 2 : 1, 0);
  rig.join(1, 0);
  EXPECT_TRUE(rig[0].heard[0].losses.empty());
}

TEST_P(Contract, CalleeAnswersWithoutAnAddress) {
  Rig rig{GetParam(), 2};
  rig.join(1, 0);
  Link* back = rig[0].endpoint().find(PeerId{1});
  ASSERT_TRUE(back);
  rig.send(*back, 0);
  rig.until([&] { return came_in_order(rig[1].heard[0], 0, 1); });
}

TEST_P(Contract, SenderIsToldToRetryWhileTheReceiverIsAway) {
  Rig rig{GetParam(), 2};
  Link& link = rig.join(0, 1);
  std::size_t sent = 0;
  for (int refusals = 0; refusals < 100; rig[0].poll()) {
    try_send(link, sent, link.traits.max_frame) == Sent::done ? ++sent : ++refusals;
    ASSERT_LT(sent * link.traits.max_frame, 64U << 20) << "frames are piling up without bound";
  }
  rig.send(link, sent);
  rig.until([&] { return rig[1].heard[0].frames.size() > sent; });
  EXPECT_TRUE(came_in_order(rig[1].heard[0], 0, sent + 1));
}

TEST_P(Contract, HeldFramesAskForAPollAndGoWithIt) {
  Rig rig{GetParam(), 2};
  Link& link = rig.join(0, 1);
  std::size_t sent = 0;
  for (int i = 0; i < 6; ++i) sent += try_send(link, sent, 8, Header::kMayWait) == Sent::done;
  if (rig[0].heard[0].wants_poll) rig[0].poll();
  const os::Nanoseconds deadline = os::now() + 30 * os::kSecond;
  while (rig[1].heard[0].frames.size() < sent && os::now() < deadline) rig[1].poll();
  EXPECT_TRUE(came_in_order(rig[1].heard[0], 0, sent));
}

TEST_P(Contract, LaneMayOpenAfterItsPeerHasCalled) {
  constexpr int kLane = kLanes - 1;
  Rig rig{GetParam(), 2};
  Link& link = rig[0].link(rig[1], kLane);
  const bool is_out = try_send(link, 0, 8) == Sent::done;
  rig.join(0, 1);
  rig[1].endpoint(kLane);
  if (!is_out) rig.send(link, 0);
  rig.until([&] { return came_in_order(rig[1].heard[kLane], 0, 1); });
  EXPECT_TRUE(rig[1].heard[0].frames.empty());
}

TEST_P(Contract, SleeperIsWokenForCallsAndFrames) {
  Rig rig{GetParam(), 2};
  Link& link = rig[0].link(rig[1]);
  if (is_shm()) {
    host::Doorbell& doorbell = rig[1].host->self().doorbell;
    doorbell.arm();
    ASSERT_EQ(try_send(link, 0, 8), Sent::done);
    EXPECT_FALSE(doorbell.is_armed());
  }
  if (!is_network()) return;
  // Each side polls only when its descriptor says so. There are more bytes than any buffer on the way holds.
  const std::size_t count = (8 << 20) / link.traits.max_frame;
  for (std::size_t sent = 0; rig[1].heard[0].frames.size() < count;) {
    while (sent < count && try_send(link, sent, link.traits.max_frame) == Sent::done) ++sent;
    std::array<pollfd, 2> both{};
    int timeout = 30'000;
    for (const int rank : {0, 1}) {
      both[rank] = {rig[rank].endpoint().descriptor(), POLLIN, 0};
      if (rig[rank].endpoint().may_sleep()) continue;
      rig[rank].poll();
      timeout = 0;
    }
    ASSERT_TRUE(poll(both.data(), both.size(), timeout) > 0 || timeout == 0);
    for (const int rank : {0, 1}) {
      if (both[rank].revents != 0) rig[rank].poll();
    }
  }
  EXPECT_TRUE(came_in_order(rig[1].heard[0], 0, count));
}

TEST_P(Contract, StreamKeepsItsPlaceAmongFrames) {
  Rig rig{GetParam(), 2};
  Link& link = rig.join(0, 1);
  if (!link.traits.streams) GTEST_SKIP() << "it has no streams";
  Recorder& heard = rig[1].heard[0];
  std::size_t number = 0;
  for (const std::size_t size : {1, 5000, 256 << 10, 3 << 20, (256 << 10) - 1}) {
    heard.landing.resize(number % 2 * 50'000);
    Data data = pattern(size, number);
    Outcome outcome;
    start(rig, outcome, [&] { return link.stream(data, outcome); });
    EXPECT_TRUE(finish(rig, outcome));
    std::fill(data.begin(), data.end(), std::byte{});  // it is the caller's again
    rig.send(link, number);
    rig.until([&] { return heard.frames.size() > number; });
    EXPECT_TRUE(std::exchange(heard.streamed, {}) == pattern(size, number++)) << size;
  }
}

TEST_P(Contract, PutsAndGetsCompleteOnceAndOnlyWhenVisible) {
  Rig rig{GetParam(), 2};
  Link& link = rig.join(0, 1);
  if (!link.reaches_memory()) GTEST_SKIP() << "it does not reach memory";
  struct Piece {
    std::size_t offset;
    Data data;
    Outcome put, get;
  };
  std::vector<Piece> pieces;
  std::size_t end = 3;
  for (const std::size_t size : {0, 1, 8, 300, 8192, 8193, 70'001, 1 << 20}) {
    pieces.push_back({std::exchange(end, end + size + 1), pattern(size, size)});
  }
  Data memory(end);
  const auto exposure = rig[1].transport->expose(Buffer::of(memory));
  ASSERT_TRUE(exposure);
  const auto place_of = [&](const Piece& piece) {
    return RemoteAddress{exposure->start.address + piece.offset, exposure->start.key};
  };

  for (Piece& piece : pieces) start(rig, piece.put, [&] { return link.put(piece.data, place_of(piece), piece.put); });
  for (Piece& piece : pieces) {
    EXPECT_TRUE(finish(rig, piece.put));
    EXPECT_TRUE(std::equal(piece.data.begin(), piece.data.end(), &memory[piece.offset])) << piece.data.size();
    EXPECT_EQ(memory[piece.offset + piece.data.size()], std::byte{});
    piece.data.assign(piece.data.size(), {});
  }
  for (Piece& piece : pieces)
    start(rig, piece.get, [&] { return link.get(Buffer::of(piece.data), place_of(piece), piece.get); });
  for (Piece& piece : pieces) {
    EXPECT_TRUE(finish(rig, piece.get) && piece.put.is_success());
    EXPECT_TRUE(piece.data == pattern(piece.data.size(), piece.data.size())) << piece.data.size();
  }
}

TEST_P(Contract, DrainedFramesOutliveTheirSenderWhoseExitIsNoLoss) {
  constexpr std::size_t kFrames = 40;
  Rig rig{GetParam(), 2, {.silence = 50, .grace = 0}};
  Link& link = rig[0].link(rig[1]);
  for (std::size_t number = 0; number < kFrames; ++number) rig.send(link, number, link.traits.max_frame);
  rig.until([&] { return rig[0].endpoint().drained(); });
  rig[0].kill();
  const os::Nanoseconds quiet_until = os::now() + (is_network() ? 3 * kTick : 0);
  rig.until([&] { return rig[1].heard[0].frames.size() == kFrames && os::now() > quiet_until; });
  rig.until([&] { return rig[1].endpoint().drained(); });
  EXPECT_TRUE(came_in_order(rig[1].heard[0], 0, kFrames));
  EXPECT_TRUE(rig[1].heard[0].losses.empty());
}

TEST_P(Contract, DeadPeerIsReportedAndFailsWhatWaitsForIt) {
  if (is_shm()) GTEST_SKIP() << "the launcher reports deaths on a host";
  Rig rig{GetParam(), 3, kImpatient};
  Link& link = rig.join(0, 1);
  Data memory(1 << 20);
  Data data(memory.size());
  auto exposure = rig[1].transport->expose(Buffer::of(memory));
  const RemoteAddress place = exposure ? exposure->start : RemoteAddress{};
  exposure.reset();
  rig[1].kill();

  Outcome outcome;
  start(rig, outcome,
        [&] { return link.reaches_memory() ? link.put(data, place, outcome) : link.stream(data, outcome); });
  rig.until([&] { return rig[0].heard[0].losses.contains(1) && !outcome.results.empty(); });
  EXPECT_EQ(outcome.results, std::vector{ErrorClass::proc_failed});
  EXPECT_EQ(try_send(link, 0, 8), Sent::failed);
  rig.join(0, 2);
  rig.until([&] { return rig[0].endpoint().drained(); });
}

TEST_P(Contract, PeersThatPartedMayMeetAgain) {
  if (is_shm()) GTEST_SKIP() << "only a job's own ranks share memory, and they never part";
  Rig rig{GetParam(), 2};
  for (int round = 0; round < 6; ++round) {
    rig.join(round % 2, 1 - round % 2);
    for (const int rank : {0, 1}) rig[rank].endpoint().disconnect(PeerId{1 - rank});
  }
  EXPECT_TRUE(rig[0].heard[0].losses.empty() && rig[1].heard[0].losses.empty());
}

TEST_P(Contract, CallerWithoutTheSecretGetsNothingIn) {
  if (!is_network()) GTEST_SKIP() << "it has no door";
  Rig rig{GetParam(), 2, kImpatient};
  Contact contact = rig[1].contact();
  contact.secret[0] ^= std::byte{1};
  Link& link = rig[0].link(contact);
  EXPECT_EQ(rig.insist([&] { return try_send(link, 0, 8); }), Sent::failed);
  EXPECT_TRUE(mentions(rig[0].heard[0].losses[1], {"node0", "node1"}));
  EXPECT_FALSE(rig[1].endpoint().find(PeerId{0}));
}

TEST_P(Contract, OtherByteOrderOrVersionIsRefusedByName) {
  if (!is_network()) GTEST_SKIP() << "it never leaves the host";
  Rig rig{GetParam(), 4};
  std::array contacts{rig[1].contact(), rig[2].contact(), rig[3].contact()};
  contacts[0].address[0] ^= 'l' ^ 'b';
  contacts[1].address.insert(1, "9");
  contacts[2].address += "\x01,";
  for (const Contact& contact : contacts) rig[0].link(contact);
  auto& losses = rig[0].heard[0].losses;
  rig.until([&] { return losses.size() == contacts.size(); });
  EXPECT_TRUE(mentions(losses[1], {"node0", "node1", "big-endian", "little-endian"}));
  EXPECT_TRUE(mentions(losses[2], {"node0", "node2", "wire version 9"}));
  EXPECT_TRUE(mentions(losses[3], {"node3", "damaged"}));
}

const auto kNameOfKind = [](const auto& kind) { return kind.param; };
INSTANTIATE_TEST_SUITE_P(, Contract, testing::Values("shm", "tcp", "fake"), kNameOfKind);
#ifdef TUTTI_HAVE_OFI
INSTANTIATE_TEST_SUITE_P(Fabric, Contract, testing::Values("ofi"), kNameOfKind);
#endif

}  // namespace
}  // namespace tutti::transport::test
