#include "tools/check/clock.hpp"

#include <algorithm>
#include <mutex>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "comm/contexts.hpp"
#include "comm/registry.hpp"

namespace tutti::tools::check {
namespace {

struct OwnClock {
  std::mutex mutex;
  std::shared_ptr<const Clock> value = std::make_shared<Clock>();
  Clock::Entry own{};
  bool is_running = false;

  void join(const Clock& other) {
    auto joined = std::make_shared<Clock>(*value);
    joined->join(other);
    value = std::move(joined);
  }

  std::int64_t step(std::int64_t Clock::Entry::*count) {
    const std::lock_guard hold{mutex};
    if (!is_running) return 0;
    own.rank = bootstrap::job().rank;
    ++(own.*count);
    join({{own}});
    return own.*count;
  }
};
Immortal<OwnClock> clock_of_rank;

}  // namespace

void Clock::join(const Clock& other) {
  std::vector<Entry> both;
  std::ranges::merge(entries, other.entries, std::back_inserter(both), {}, &Entry::rank, &Entry::rank);
  entries.clear();
  for (const Entry& entry : both) {
    Entry& last = entries.empty() || entries.back().rank != entry.rank ? entries.emplace_back(entry) : entries.back();
    last = {entry.rank, std::max(last.completions, entry.completions), std::max(last.blind_steps, entry.blind_steps)};
  }
}

std::int64_t Clock::completions_of(std::int64_t rank) const {
  const auto found = std::ranges::lower_bound(entries, rank, {}, &Entry::rank);
  return found != entries.end() && found->rank == rank ? found->completions : 0;
}

std::uint64_t Clock::view() const {
  comm::Label digest{"view"};
  for (const Entry& entry : entries) {
    if (entry.blind_steps != 0) digest.add(static_cast<std::uint64_t>(entry.rank << 40 ^ entry.blind_steps));
  }
  return digest.value();
}

void start_clock() {
  const std::lock_guard hold{clock_of_rank->mutex};
  clock_of_rank->is_running = true;
}

std::shared_ptr<const Clock> own_clock() {
  const std::lock_guard hold{clock_of_rank->mutex};
  return clock_of_rank->value;
}

void learn(const Clock& other) {
  const std::lock_guard hold{clock_of_rank->mutex};
  if (!other.entries.empty()) clock_of_rank->join(other);
}

void note_blind_step() { clock_of_rank->step(&Clock::Entry::blind_steps); }

std::int64_t note_completion() { return clock_of_rank->step(&Clock::Entry::completions); }

void synchronize(Comm& comm) {
  if (comm.is_inter() || !comm::strangers_in(comm).empty()) {
    coll::barrier(comm);
    return note_blind_step();
  }
  const std::shared_ptr<const Clock> own = own_clock();
  const std::int64_t ranks =
      coll::allreduce(comm, own->entries.empty() ? 0 : own->entries.back().rank + 1, OpId::mpi_max);
  if (ranks == 0) return;
  std::vector<std::int64_t> counts(2 * ranks);
  for (const Clock::Entry& entry : own->entries) {
    counts[2 * entry.rank] = entry.completions;
    counts[2 * entry.rank + 1] = entry.blind_steps;
  }
  coll::allreduce(comm, counts, OpId::mpi_max);
  Clock all;
  for (std::int64_t rank = 0; rank < ranks; ++rank) {
    if (counts[2 * rank] != 0 || counts[2 * rank + 1] != 0)
      all.entries.push_back({rank, counts[2 * rank], counts[2 * rank + 1]});
  }
  learn(all);
}

}  // namespace tutti::tools::check
