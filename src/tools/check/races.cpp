#include "tools/check/races.hpp"

#include <algorithm>
#include <atomic>

#include "base/immortal.hpp"
#include "base/serial.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/registry.hpp"
#include "engine/engine.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "tools/messages.hpp"

namespace tutti::tools::check {
namespace {

// Between two completions. Later ones are not looked at.
constexpr std::size_t kMostPendingAccesses = 64 << 10;
constexpr Count kLongestCompared = 16 << 20;

struct PendingAccess {
  RemoteAccess access;
  CallSite site;
  std::shared_ptr<const Clock> clock;
};

template <class Item>
using ByTarget = std::map<std::pair<std::uint64_t, int>, std::vector<Item>>;

struct Origins {
  // Held while waiting for the targets, or a second thread's flush could return before they have heard.
  std::recursive_mutex mutex;
  std::array<ByTarget<PendingAccess>, 2> accesses;  // by RemoteAccess::fetches
  ByTarget<std::shared_ptr<Operation>> operations;
  std::atomic<int> unanswered{0};
};
Immortal<Origins> origins;

template <class Item>
void visit_targets(ByTarget<Item>& items, std::uint64_t region, int target, auto visit) {
  auto entry = items.lower_bound({region, std::max(target, 0)});
  while (entry != items.end() && entry->first.first == region &&
         (target == kAnySource || entry->first.second == target)) {
    visit(entry->first.second, entry->second);
    entry = entry->second.empty() ? items.erase(entry) : std::next(entry);
  }
}

void tell_target(int target, const Completion& completion) {
  if (target == bootstrap::job().rank) return learn(take_completion(target, completion));
  engine::Lane& lane = engine::lane(0);
  const std::lock_guard hold{lane};
  ++origins->unanswered;
  send_message(lane.channel(PeerId{target}), Subject::completion, Encoder{}.put(completion).bytes());
  lane.channel(PeerId{target}).expect_answer();
}

void await_targets() {
  engine::wait_until([] { return origins->unanswered == 0; }, {});
}

template <class Key, class Value>
std::uint32_t index_in(std::vector<Value>& values, std::map<Key, std::uint32_t>& indexes, const Key& key,
                       auto make_value) {
  const auto [entry, is_new] = indexes.try_emplace(key, values.size());
  if (is_new) values.push_back(make_value());
  return entry->second;
}

Completion take_accesses(std::uint64_t region, std::vector<PendingAccess>& pending, Extent extent) {
  Completion completion{.region = region};
  std::map<std::pair<const char*, const void*>, std::uint32_t> sites;
  std::map<const Clock*, std::uint32_t> clocks;
  const auto taken = std::stable_partition(pending.begin(), pending.end(), [&](const PendingAccess& one) {
    return extent == Extent::stores && !one.access.writes;
  });
  for (PendingAccess& one : std::span{taken, pending.end()}) {
    one.access.site =
        index_in(completion.sites, sites, {one.site.name, one.site.caller}, [&] { return Origin::of(one.site); });
    one.access.clock = index_in(completion.clocks, clocks, one.clock.get(), [&] { return *one.clock; });
    completion.accesses.push_back(std::move(one.access));
  }
  pending.erase(taken, pending.end());
  return completion;
}

}  // namespace

void listen_for_completions() {
  set_reader(Subject::completion, [](PeerId from, Bytes body) {
    const Clock answer = take_completion(to_int(from), Decoder{body}.get<Completion>());
    send_message(engine::lane(0).channel(from), Subject::completion_taken, Encoder{}.put(answer).bytes());
  });
  set_reader(Subject::completion_taken, [](PeerId /*from*/, Bytes body) {
    learn(Decoder{body}.get<Clock>());
    --origins->unanswered;
    engine::wake_waiters();
  });
}

bool follows_races(const Comm& comm) {
  return is_checking && !bootstrap::job().survives_faults &&
         (!engine::knows_other_jobs() || comm::strangers_in(comm).empty());
}

void note_access(std::uint64_t region, int target, const Buffer& place, RemoteAccess access, const Buffer& expected) {
  if (place.size == 0) return;
  access.runs = list_stretches(place);
  if (expected.size == place.size && place.size <= kLongestCompared && access.runs.size() < kMaxStretches) {
    std::vector<std::byte> packed(place.size);
    copy(expected, Buffer::of(packed));
    access.sum = checksum(Buffer::of(packed), INT64_MAX);
  }
  const std::lock_guard hold{origins->mutex};
  std::vector<PendingAccess>& pending = origins->accesses[access.fetches][{region, target}];
  if (pending.size() < kMostPendingAccesses) pending.push_back({std::move(access), current_site(), own_clock()});
}

void hold_origin(std::uint64_t region, int target, std::shared_ptr<Operation> operation) {
  const std::lock_guard hold{origins->mutex};
  std::vector<std::shared_ptr<Operation>>& operations = origins->operations[{region, target}];
  if (operations.size() == kMostPendingAccesses) return;
  const std::lock_guard hold_operations{operations_mutex};
  operations.emplace_back(std::move(operation))->own(false);
}

void release_origins(std::uint64_t region, int target) {
  const std::lock_guard hold{origins->mutex};
  const std::lock_guard hold_operations{operations_mutex};
  visit_targets(origins->operations, region, target, [](int /*target*/, auto& operations) {
    for (const auto& operation : std::exchange(operations, {})) operation->release();
  });
}

void complete_accesses(std::uint64_t region, int target, Extent extent) {
  const std::lock_guard hold{origins->mutex};
  bool has_fetched_atomically = false;
  const auto complete = [&](int rank, std::vector<PendingAccess>& pending) {
    Completion completion = take_accesses(region, pending, extent);
    if (completion.accesses.empty()) return;
    for (const RemoteAccess& access : completion.accesses)
      has_fetched_atomically |= access.fetches && access.atomic_element != 0;
    completion.number = note_completion();
    tell_target(rank, completion);
  };
  if (extent != Extent::fetches) visit_targets(origins->accesses[0], region, target, complete);
  visit_targets(origins->accesses[1], region, target, complete);
  await_targets();
  if (has_fetched_atomically) note_blind_step();  // programs build their own locks from these
}

void acquire_lock(std::uint64_t region, int home, Count lock, Hold hold) {
  const std::lock_guard turn{origins->mutex};
  tell_target(home, {.region = region, .lock = lock, .acquires = hold});
  await_targets();
}

void release_lock(std::uint64_t region, int home, Count lock, Hold hold) {
  const std::lock_guard turn{origins->mutex};
  tell_target(home, {.region = region, .lock = lock, .releases = hold, .released = *own_clock()});
  await_targets();
}

}  // namespace tutti::tools::check
