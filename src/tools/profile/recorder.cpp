#include "tools/profile/recorder.hpp"

#include <bit>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "datatype/on_device.hpp"
#include "engine/lane.hpp"
#include "tools/watch.hpp"

namespace tutti::tools {
namespace {

// Calls this short and this close together would be one pixel of the timeline.
constexpr os::Nanoseconds kPollingPeriod = 2 * os::kMicrosecond;

struct HashOfSite {
  std::size_t operator()(CallSite site) const { return std::hash<const void*>{}(site.caller); }
};

struct Recorder {
  std::mutex mutex;
  RankRecord record;
  std::unordered_map<CallSite, std::uint32_t, HashOfSite> site_numbers;
  std::unordered_map<PeerId, PeerVolume> sent;
  std::size_t traced_calls = 0;
  std::uint32_t threads = 0;
  bool is_paused = true;
};
Immortal<Recorder> recorder;

void trace_call(const TracedCall& call) {
  std::vector<TracedCall>& timeline = recorder->record.timeline;
  TracedCall* last = timeline.empty() || recorder->record.untraced_calls > 0 ? nullptr : &timeline.back();
  if (last && last->site == call.site && last->thread == call.thread && call.end - last->end < kPollingPeriod) {
    last->end = call.end;
    ++last->calls;
  } else if (timeline.size() < recorder->traced_calls) {
    timeline.push_back(call);
  } else {
    ++recorder->record.untraced_calls;
  }
}

void record_call(CallSite site, os::Nanoseconds begin) {
  const os::Nanoseconds end = os::now();
  const std::lock_guard hold{recorder->mutex};
  if (recorder->is_paused) return;
  RankRecord& record = recorder->record;
  if (begin == 0) {  // the clock starts as MPI_Init returns
    if (record.sites.empty()) record.begin = end;
    return;
  }
  const auto [entry, is_new] = recorder->site_numbers.try_emplace(site, record.sites.size());
  if (is_new) record.sites.push_back({site.name, os::place_of_call(site.caller)});
  ++record.sites[entry->second].calls;
  record.sites[entry->second].time += end - begin;
  if (recorder->traced_calls == 0) return;
  static constinit thread_local std::uint32_t thread = 0;
  if (thread == 0) thread = ++recorder->threads;
  trace_call({begin, end, entry->second, thread, 1});
}

void record_send(const engine::Event& event) {
  if (event.stage != engine::Stage::posted || !event.is_send) return;
  if (event.context.traffic() != Context::Traffic::user) return;
  const std::lock_guard hold{recorder->mutex};
  if (recorder->is_paused) return;
  PeerVolume& volume = recorder->sent[event.peer];
  volume = {to_int(event.peer), volume.messages + 1, volume.bytes + event.bytes};
  if (event.buffer.is_on_device()) recorder->record.sent_from_gpu += event.bytes;
  std::vector<SizeClass>& sizes = recorder->record.sizes;
  const std::size_t width = std::bit_width(static_cast<std::uint64_t>(event.bytes));
  if (sizes.size() <= width) sizes.resize(width + 1);
  ++sizes[width].messages;
  sizes[width].bytes += event.bytes;
}

std::vector<PeerVolume> carried_volumes() {
  std::vector<PeerVolume> volumes;
  engine::for_each_lane([&](const engine::Lane& lane) {
    for (const auto& channel : lane.channels()) {
      volumes.push_back({to_int(channel->peer), channel->traffic().messages_sent, channel->traffic().bytes_sent});
    }
  });
  std::ranges::stable_sort(volumes, {}, &PeerVolume::rank);
  return volumes;
}

}  // namespace

void start_recording(std::size_t traced_calls) {
  recorder->traced_calls = traced_calls;
  recorder->record.begin = os::now();
  pause_recording(false);
  set_watch(Watcher::profile, {record_call, record_send});
}

void pause_recording(bool paused) {
  const std::lock_guard hold{recorder->mutex};
  recorder->is_paused = paused;
}

RankRecord stop_recording() {
  set_watch(Watcher::profile, {});
  std::vector<PeerVolume> carried = carried_volumes();
  const std::lock_guard hold{recorder->mutex};
  recorder->is_paused = true;
  RankRecord record = std::exchange(recorder->record, {});
  record.host = bootstrap::job().host_name;
  record.end = os::now();
  record.staged = datatype::bytes_staged;
  record.copied_on_gpus = datatype::bytes_copied_on_devices;
  record.carried = std::move(carried);
  for (const auto& entry : recorder->sent) record.sent.push_back(entry.second);
  return record;
}

}  // namespace tutti::tools
