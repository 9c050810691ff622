#include "engine/engine.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "datatype/long_double.hpp"
#include "engine/directory.hpp"
#include "engine/lane.hpp"
#include "engine/threads.hpp"
#include "engine/wait.hpp"
#include "engine/yielding.hpp"
#include "os/barrier.hpp"
#include "transport/network.hpp"
#include "transport/pairs/pairs.hpp"
#include "transport/shm/shm.hpp"

namespace tutti::engine {
namespace {

struct Engine {
  std::mutex mutex;
  std::vector<std::unique_ptr<transport::Transport>> transports;  // shared memory, then the networks
  std::unique_ptr<transport::Transport> to_neighbours;            // of other jobs
  bool started = false;
  bool has_network = false;
};

constinit Immortal<Engine> engine;

Lane& add_lane(int number) {
  if (Lane* found = open_lanes[number].load()) return *found;
  auto lane = std::make_unique<Lane>(number);
  for (const auto& transport : engine->transports) lane->add_transport(*transport);
  if (engine->to_neighbours) lane->add_transport(*engine->to_neighbours, true);
  open_lanes[number] = lane.get();
  if (number >= lane_limit) lane_limit = number + 1;
  rouse_watcher();
  wake_waiters();
  return *lane.release();
}

// Returns this process's address record.
std::string add_networks() {
  for (auto& network : transport::start_networks(bootstrap::job())) {
    for_each_lane([&](Lane& lane) { lane.add_transport(*network); });
    engine->transports.push_back(std::move(network));
  }
  engine->has_network = true;
  return set_own_addresses(std::span{engine->transports}.subspan(1));
}

void join_job() {
  const bool has_barriers = os::register_remote_barriers();
  const bootstrap::Job& job = bootstrap::job();
  set_reporter(fmt::format("rank {} on {}", job.rank, job.host_name));
  if (job.mixes_machines || setting("TUTTI_PORTABLE_LONG_DOUBLE").flag()) datatype::make_long_double_portable();
  const bool shares_memory = transport::is_allowed("shm");
  BiasedLock::bias_allowed = has_barriers;
  plan_waits(job.seating.is_crowded);
  set_memory_sharing(shares_memory);

  if (!own_host) {
    own_host = transport::shm::join_host(job).release();
    own_doorbell = &own_host->self().doorbell;
    own_waiting_hint = &own_host->self().is_waiting;
    engine->transports.push_back(transport::shm::make_transport(*own_host, shares_memory));
  }
  if (job.seating.is_crowded) plan_turns(*own_host);
  add_lane(0);
  const bool needs_network = job.host_count > 1 || (!shares_memory && job.size > 1) || transport::is_named("ofi");
  if (needs_network) bootstrap::client().publish_address(add_networks());

  engine->started = true;
}

// srun lets a job run on when a task dies, and a host may have no other to notice. A broken connection ends the job,
// so each rank connects to the ranks before and after it that are on other hosts. Both wait, so neither has left.
void connect_to_next_hosts() {
  const bootstrap::Job& job = bootstrap::job();
  std::vector<Channel*> watched;
  for (const int rank : std::set{(job.rank + 1) % job.size, (job.rank + job.size - 1) % job.size}) {
    if (job.host_of(rank) == job.host_of(job.rank)) continue;
    const std::lock_guard hold{lane(0)};
    watched.emplace_back(&lane(0).channel(PeerId{rank}))->send(header_of(Kind::credit, 0));
  }
  const auto have_answered = [&] {
    const std::lock_guard hold{lane(0)};
    return std::ranges::all_of(
        watched, [](Channel* one) { return one->traffic().messages_received > 0 && !one->has_backlog(); });
  };
  wait_until(have_answered, {});
}

}  // namespace

void start() {
  const std::lock_guard hold{engine->mutex};
  const bool is_first_start = !engine->started;
  if (is_first_start) join_job();
  if (transport::is_allowed("shm") && own_host->size() > 1) start_helper();
  if (engine->has_network || bootstrap::client().descriptor() >= 0) start_watcher(engine->has_network);
  if (is_first_start && !bootstrap::client().relays_notes()) connect_to_next_hosts();
}

void start_network() {
  const std::lock_guard hold{engine->mutex};
  if (!engine->to_neighbours && transport::is_allowed("shm")) {
    engine->to_neighbours = transport::pairs::start(bootstrap::job());
    for_each_lane([&](Lane& lane) { lane.add_transport(*engine->to_neighbours, true); });
  } else if (engine->has_network) {
    return;
  }
  if (!engine->has_network) add_networks();
  start_watcher(true);
}

bool uses_network() {
  const std::lock_guard hold{engine->mutex};
  return engine->has_network;
}

Lane& open_lane(int number) {
  const std::lock_guard hold{engine->mutex};
  return add_lane(number);
}

void drain() {
  const auto drained = [] {
    bool all = true;
    for_each_lane([&](Lane& lane) { all = all && lane.is_drained(); });
    return all;
  };
  wait_until(drained, {.unannounced = true});
}

}  // namespace tutti::engine
