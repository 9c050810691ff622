// Steps and bytes of each algorithm up to 1,024 ranks, and its results on any placement of ranks on hosts.
#include "simulation.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

namespace tutti::coll {
namespace {

using Outcome = Simulation::Outcome;
using Doubles = std::vector<double>;

constexpr Count kDouble = sizeof(double);

Simulation on_hosts_of(int ranks_per_host, int ranks) {
  Simulation simulation;
  for (int rank = 0; rank < ranks; ++rank) simulation.hosts.push_back(rank / ranks_per_host);
  return simulation;
}

// Each rank's two buffers, and the collectives on them. `count` is the doubles in a vector or block.
class Job {
 public:
  Job(Simulation simulation, Count count, bool has_blocks = false)
      : simulation_{std::move(simulation)}, ranks_{static_cast<int>(simulation_.hosts.size())}, count_{count} {
    std::mt19937_64 random{static_cast<std::uint64_t>(ranks_)};
    const Count length = has_blocks ? count * ranks_ : count;
    for (int rank = 0; rank < ranks_; ++rank) {
      Doubles& terms = in.emplace_back(length);
      for (double& term : terms) term = static_cast<double>(static_cast<std::int64_t>(random()) >> random() % 32);
      Doubles& results = out.emplace_back(length);
      from_.emplace_back(terms.data(), count * kDouble);
      to_.emplace_back(results.data(), count * kDouble);
      reductions_.push_back(
          {terms.data(), results.data(), length, &predefined_type(TypeId::mpi_double), &predefined_op(OpId::mpi_sum)});
    }
  }

  // Makes the reductions exact, by taking the same bytes for integers.
  Job& exactly() {
    for (Reduction& sum : reductions_)
      sum = {sum.in, sum.out, sum.count, &predefined_type(TypeId::mpi_uint64_t), sum.op};
    return *this;
  }

  Outcome run(Kind kind, int root = 0) {
    const std::vector<Count> counts(ranks_, count_);
    return simulation_.run([&](Collective& call, int rank) {
      const Reduction& reduction = reductions_[rank];
      switch (kind) {
        case Kind::bcast: return bcast(call, (rank == root ? from_ : to_)[rank][0], root);
        case Kind::gather: return gather(call, from_[rank][0], to_[rank], root);
        case Kind::scatter: return scatter(call, from_[rank], to_[rank][0], root);
        case Kind::allgather: return allgather(call, from_[rank][0], to_[rank]);
        case Kind::alltoall: return alltoall(call, from_[rank], to_[rank]);
        case Kind::reduce: return reduce(call, reduction, root);
        case Kind::allreduce: return allreduce(call, reduction);
        case Kind::reduce_scatter: return reduce_scatter(call, reduction, counts);
        case Kind::scan: return scan(call, reduction);
        default: return barrier(call);
      }
    });
  }

  Count bytes() const { return count_ * kDouble; }

  std::vector<Doubles> in;
  std::vector<Doubles> out;

 private:
  Simulation simulation_;
  int ranks_;
  Count count_;
  std::vector<Blocks> from_;
  std::vector<Blocks> to_;
  std::vector<Reduction> reductions_;
};

bool same_bits(const Doubles& a, const Doubles& b) { return std::memcmp(a.data(), b.data(), a.size() * kDouble) == 0; }

class Scaling : public testing::TestWithParam<int> {
 protected:
  // Folding pairs into a power of two costs a step and a vector each way.
  const int ranks = GetParam();
  const int log = static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
  const int fold = std::has_single_bit(static_cast<unsigned>(ranks)) ? 0 : 1;

  void expect_at_most(Job& job, Kind kind, int steps, Count doubles) const {
    expect_at_most(job.run(kind, ranks / 3), kind, job.bytes(), steps, doubles);
  }

  void expect_at_most(const Outcome& outcome, Kind kind, Count bytes, int steps, Count doubles) const {
    const std::string name = Signature{kind, Form::blocking}.function();
    fmt::print("{} of {} bytes on {} ranks: {} steps, {} bytes\n", name, bytes, ranks, outcome.steps, outcome.bytes);
    EXPECT_LE(outcome.steps, steps) << name;
    EXPECT_LE(outcome.bytes, doubles * kDouble) << name;
  }
};

TEST_P(Scaling, ShortCollectivesTakeLogarithmicSteps) {
  Job vectors{on_hosts_of(1, ranks), 1};
  Job blocks{on_hosts_of(1, ranks), 1, true};
  expect_at_most(vectors, Kind::barrier, log, log);
  expect_at_most(vectors, Kind::bcast, log, log);
  expect_at_most(vectors, Kind::reduce, log, log);
  expect_at_most(vectors, Kind::allreduce, log + fold, log);
  expect_at_most(vectors, Kind::scan, log + fold, log + fold);
  expect_at_most(blocks, Kind::gather, log, ranks);
  expect_at_most(blocks, Kind::scatter, log, ranks);
  expect_at_most(blocks, Kind::allgather, 2 * log, ranks);  // a stretch that wraps round is two messages
  expect_at_most(blocks, Kind::alltoall, log, log * ranks / 2);
  expect_at_most(blocks, Kind::reduce_scatter, log + fold, (1 + fold) * ranks + log);
}

TEST_P(Scaling, LongVectorsCostBytesThatDoNotGrowWithRanks) {
  constexpr Count kLong = 2 << 10;
  Job vectors{on_hosts_of(1, ranks), kLong};
  expect_at_most(vectors, Kind::reduce, 2 * log, (2 + fold) * kLong);
  expect_at_most(vectors, Kind::allreduce, 2 * log, (2 + fold) * kLong);
  expect_at_most(vectors, Kind::scan, 2 * log, (2 + fold) * kLong);
}

TEST_P(Scaling, ALongBroadcastCostsBytesThatDoNotGrowWithRanks) {
  constexpr Count kLong = 16 << 10;
  // Every rank has the same buffer, which saves memory and changes no count.
  const Doubles data(kLong);
  const Outcome outcome = on_hosts_of(1, ranks).run(
      [&](Collective& call, int) { return bcast(call, Buffer::of(data.data(), kLong * kDouble), ranks / 3); });
  expect_at_most(outcome, Kind::bcast, kLong * kDouble, 3 * log, 2 * kLong + ranks);
}

INSTANTIATE_TEST_SUITE_P(Ranks, Scaling, testing::Values(16, 100, 257, 1024));

TEST(Scaling64, LongBlocksAreSentOnce) {
  const Outcome outcome = Job{on_hosts_of(1, 64), 64, true}.run(Kind::alltoall);
  EXPECT_EQ(outcome.bytes, 63 * 64 * kDouble);
}

TEST(Hosts, DataCrossesTheNetworkOncePerHost) {
  constexpr int kHosts = 8;
  constexpr Count kBytes = 100 * kDouble;
  Simulation round_robin;
  for (int rank = 0; rank < 6 * kHosts; ++rank) round_robin.hosts.push_back(rank % kHosts);
  for (const Simulation& simulation : {on_hosts_of(16, 16 * kHosts), round_robin}) {
    const auto ranks = static_cast<Count>(simulation.hosts.size());
    EXPECT_EQ(Job(simulation, 100).run(Kind::bcast, 21).network_bytes, (kHosts - 1) * kBytes);
    EXPECT_EQ(Job(simulation, 100).exactly().run(Kind::reduce, 21).network_bytes, (kHosts - 1) * kBytes);
    EXPECT_EQ(Job(simulation, 100).exactly().run(Kind::allreduce).network_messages, 3 * kHosts);
    EXPECT_EQ(Job(simulation, 100, true).run(Kind::allgather).network_bytes, (kHosts - 1) * ranks * kBytes);
    EXPECT_EQ(Job(simulation, 10, true).run(Kind::gather, 21).network_messages, kHosts - 1);
    EXPECT_EQ(Job(simulation, 10, true).run(Kind::scatter, 21).network_messages, kHosts - 1);
    EXPECT_EQ(Job(simulation, 0).run(Kind::barrier).network_messages, 3 * kHosts);
  }
  EXPECT_EQ(Job(on_hosts_of(16, 16 * kHosts), 100).run(Kind::reduce, 21).network_bytes, (kHosts - 1) * kBytes);
}

TEST(Hosts, ShortInexactSumsCrossOncePerHostOfAnySize) {
  constexpr int kHosts = 8;
  for (const int ranks_per_host : {3, 7, 36, 125}) {
    Job job{on_hosts_of(ranks_per_host, ranks_per_host * kHosts), 4};
    EXPECT_EQ(job.run(Kind::reduce, 21).network_messages, kHosts - 1);
    EXPECT_EQ(job.run(Kind::allreduce).network_messages, 3 * kHosts);
  }
}

std::vector<Simulation> placements_of(int ranks) {
  std::vector<Simulation> placements;
  for (const int ranks_per_host : {1, 2, 3, 4, 8, 12}) placements.push_back(on_hosts_of(ranks_per_host, ranks));
  std::mt19937 random{static_cast<unsigned>(ranks)};
  Simulation& shuffled = placements.emplace_back(on_hosts_of(3, ranks));
  std::shuffle(shuffled.hosts.begin(), shuffled.hosts.end(), random);
  return placements;
}

TEST(Hosts, SumsHaveTheSameBitsOnAnyPlacement) {
  for (int ranks = 1; ranks <= 40; ranks += ranks < 14 ? 1 : 2) {
    for (const Count count : {5, 2051}) {
      Job reference{on_hosts_of(ranks, ranks), count};
      reference.run(Kind::allreduce);
      for (const Simulation& placement : placements_of(ranks)) {
        Job job{placement, count};
        const int root = (ranks * 5 + 3) / 7 % ranks;
        job.run(Kind::reduce, root);
        ASSERT_EQ(job.out[root], reference.out[0]) << ranks << " ranks";
        job.run(Kind::allreduce);
        for (const Doubles& sums : job.out) ASSERT_EQ(sums, reference.out[0]) << ranks << " ranks";
      }
    }
  }
}

TEST(Hosts, ScansHaveTheSameBitsOnAnyPlacement) {
  for (int ranks = 2; ranks <= 40; ++ranks) {
    Job reference{on_hosts_of(1, ranks), 5};
    reference.run(Kind::scan);
    for (const Simulation& placement : placements_of(ranks)) {
      Job job{placement, 5};
      job.run(Kind::scan);
      ASSERT_EQ(job.out, reference.out) << ranks << " ranks";
    }
  }
}

TEST(Hosts, ResultsDoNotDependOnPlacement) {
  constexpr int kRanks = 19;
  for (const Kind kind : {Kind::bcast, Kind::reduce, Kind::allreduce, Kind::allgather, Kind::gather, Kind::scatter,
                          Kind::reduce_scatter}) {
    const bool has_blocks = kind >= Kind::allgather;
    for (const Count count : {3, has_blocks ? 300 : 17001}) {
      Job reference{on_hosts_of(kRanks, kRanks), count, has_blocks};
      reference.exactly().run(kind, 7);
      for (const Simulation& placement : placements_of(kRanks)) {
        Job job{placement, count, has_blocks};
        job.exactly().run(kind, 7);
        for (int rank = 0; rank < kRanks; ++rank) ASSERT_TRUE(same_bits(job.out[rank], reference.out[rank])) << rank;
      }
    }
  }
}

TEST(Scans, LongAndShortVectorsGiveTheSameBits) {
  for (const int ranks : {8, 13, 16, 37}) {
    Job longer{on_hosts_of(1, ranks), 2051};
    Job shorter{on_hosts_of(1, ranks), 2047};
    for (int rank = 0; rank < ranks; ++rank) std::copy_n(longer.in[rank].begin(), 2047, shorter.in[rank].begin());
    longer.run(Kind::scan);
    shorter.run(Kind::scan);
    for (int rank = 0; rank < ranks; ++rank) ASSERT_TRUE(same_bits(shorter.out[rank], longer.out[rank])) << rank;
  }
}

TEST(Faults, ADeadRankStrandsNobodyAndFailsAllWhoNeedIt) {
  constexpr int kRanks = 18;
  for (Simulation placement : placements_of(kRanks)) {
    for (const int dead_rank : {0, 1, 8, kRanks - 1}) {
      placement.dead_rank = dead_rank;
      for (const Kind kind : {Kind::barrier, Kind::bcast, Kind::allreduce, Kind::allgather, Kind::alltoall}) {
        for (const Count count : {1, 150}) {
          const Outcome outcome = Job{placement, count, true}.run(kind, dead_rank);
          EXPECT_EQ(std::count(outcome.errors.begin(), outcome.errors.end(), ErrorClass::proc_failed), kRanks - 1);
        }
      }
    }
  }
}

}  // namespace
}  // namespace tutti::coll
