#include "io/tuning.hpp"

#include <algorithm>
#include <map>

#include "base/serial.hpp"
#include "base/text.hpp"
#include "coll/coll.hpp"
#include "engine/peers.hpp"

namespace tutti::io {
namespace {

using Aggregate = Tuning::Aggregate;

constexpr std::string_view kPolicyNames[] = {"automatic", "enable", "disable"};
constexpr Count kLargestBuffer = 1 << 30;
// On one host the cost is in copying, which is fastest while a window stays in the core's cache.
constexpr Count kLocalWindow = 512 << 10;

void read_policy(const Hints& hints, std::string_view key, Aggregate& policy) {
  if (const std::optional<bool> buffers = hints.flag("collective_buffering")) {
    policy = *buffers ? Aggregate::automatic : Aggregate::disable;
  }
  const std::string value = lower_case(trim(hints.get(key).value_or("")));
  const auto* found = std::find(std::begin(kPolicyNames), std::end(kPolicyNames), value);
  if (found != std::end(kPolicyNames)) policy = static_cast<Aggregate>(found - std::begin(kPolicyNames));
}

void read_size(const Hints& hints, std::string_view key, Count& size) {
  const Count value = hints.number(key).value_or(0);
  if (value > 0) size = std::min(value, kLargestBuffer);
}

// One rank of each host, then another of each, and so on. By default a lone host uses all its ranks, and several
// use one each.
void choose_aggregators(const Comm& comm, Tuning& tuning) {
  std::map<std::int64_t, int> seen_on_host;
  std::vector<std::pair<int, int>> turns;
  turns.reserve(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    turns.emplace_back(seen_on_host[engine::host_of(comm.group->peer(rank))]++, rank);
  }
  std::sort(turns.begin(), turns.end());
  tuning.spans_hosts = seen_on_host.size() > 1;
  const bool has_servers = tuning.spans_hosts && tuning.striping_factor > 0;
  const Count preset = has_servers          ? tuning.striping_factor
                       : tuning.spans_hosts ? std::ssize(seen_on_host)
                                            : comm.size();
  Count count = std::min<Count>(tuning.wanted_aggregators > 0 ? tuning.wanted_aggregators : preset, comm.size());
  // Stripes are dealt to servers and to aggregators in turn, so a server has one writer if this divides.
  while (has_servers && tuning.striping_factor % count != 0) --count;
  turns.resize(count);
  tuning.aggregators.clear();
  for (const auto& turn : turns) tuning.aggregators.push_back(turn.second);
}

}  // namespace

void Tuning::update(Comm& comm, const Hints& hints, const Storage& storage) {
  std::vector<std::byte> record;
  if (comm.rank == 0) {
    read_size(hints, "cb_buffer_size", buffer_size);
    read_size(hints, "striping_unit", striping_unit);
    read_size(hints, "cb_nodes", wanted_aggregators);
    read_policy(hints, "romio_cb_read", reads);
    read_policy(hints, "romio_cb_write", writes);
    if (const Striping real = storage.striping(); real.unit > 0) {
      striping_unit = real.unit;
      striping_factor = real.factor;
      buffer_size = std::max(buffer_size, 2 * real.unit);
    }
    choose_aggregators(comm, *this);
    record = Encoder{}.put(*this).take();
  }
  coll::bcast_resizing(comm, record, 0);
  *this = Decoder{record}.get<Tuning>();
}

Hints Tuning::hints() const {
  Hints hints{{"cb_buffer_size", std::to_string(buffer_size)},
              {"cb_nodes", std::to_string(aggregators.size())},
              {"romio_cb_read", std::string{kPolicyNames[static_cast<int>(reads)]}},
              {"romio_cb_write", std::string{kPolicyNames[static_cast<int>(writes)]}}};
  if (striping_unit > 0) hints.set("striping_unit", std::to_string(striping_unit));
  if (striping_factor > 0) hints.set("striping_factor", std::to_string(striping_factor));
  return hints;
}

Count Tuning::window_size() const {
  const Count most = std::max<Count>(buffer_size / 2, 1);
  // With windows of one stripe, each stripe has one writer.
  constexpr Count kSmallestStripe = 64 << 10;
  if (striping_unit >= kSmallestStripe) return std::min(striping_unit, most);
  return spans_hosts ? most : std::min(kLocalWindow, most);
}

}  // namespace tutti::io
