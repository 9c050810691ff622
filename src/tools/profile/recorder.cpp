#include "tools/profile/recorder.hpp"

#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/signature.hpp"
#include "comm/contexts.hpp"
#include "datatype/on_device.hpp"
#include "engine/lane.hpp"
#include "tools/profile/volumes.hpp"
#include "tools/watch.hpp"

namespace tutti::tools {
namespace {

// Calls this short and this close together would be one pixel of the timeline.
constexpr os::Nanoseconds kPollingPeriod = 2 * os::kMicrosecond;

struct HashOfSite {
  std::size_t operator()(CallSite site) const { return std::hash<const void*>{}(site.caller); }
};

// A call that a thread is making.
struct OpenCall {
  CallSite site;
  os::Nanoseconds begin = 0;
  Meeting begins;
  Meeting awaits;
  std::int32_t partner = Sample::kNone;
  os::Nanoseconds partner_came = 0;
};

struct Recorder {
  std::mutex mutex;
  RankRecord record;
  std::unordered_map<CallSite, std::uint32_t, HashOfSite> site_numbers;
  Volumes sent;
  Volumes given;
  Volumes fetched;
  std::map<std::uint32_t, OpenCall> calls;               // by thread
  std::unordered_map<const Request*, Meeting> meetings;  // of nonblocking collectives
  std::int32_t previous_site = Sample::kNone;
  std::size_t traced_calls = 0;
  std::size_t most_samples = 0;
  std::uint32_t threads = 0;
  std::atomic<bool> is_paused = true;
  bool has_stopped = false;
};
Immortal<Recorder> recorder;

std::uint32_t own_thread() {
  static constinit thread_local std::uint32_t thread = 0;
  if (thread == 0) thread = ++recorder->threads;
  return thread;
}

void while_recording(auto change) {
  if (recorder->is_paused) return;
  const std::lock_guard hold{recorder->mutex};
  if (!recorder->is_paused) change();
}

void extend_samples(os::Nanoseconds end, const Sample& sample) {
  recorder->record.samples.extend(end + recorder->record.calendar_offset, sample, recorder->most_samples);
}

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

void close_call(const OpenCall& call, std::uint32_t thread, os::Nanoseconds end) {
  RankRecord& record = recorder->record;
  const auto [entry, is_new] = recorder->site_numbers.try_emplace(call.site, record.sites.size());
  if (is_new) record.sites.push_back({call.site.name, os::place_of_call(call.site.caller)});
  ++record.sites[entry->second].calls;
  record.sites[entry->second].time += end - call.begin;
  if (recorder->traced_calls > 0) trace_call({call.begin, end, entry->second, thread, 1});

  Sample sample{.site = static_cast<std::int32_t>(entry->second), .previous = recorder->previous_site};
  extend_samples(call.begin, sample);
  if (call.begins.comm != 0) record.samples.note_arrival(call.begin + record.calendar_offset, call.begins);
  sample.is_inside = true;
  sample.awaited = call.awaits;
  sample.partner = call.partner;
  extend_samples(call.partner_came, sample);
  sample.partner = Sample::kNone;
  extend_samples(end, sample);

  recorder->previous_site = sample.site;
}

void open_call(CallSite site, os::Nanoseconds begin) {
  while_recording([&] { recorder->calls[own_thread()] = {site, begin}; });
}

void record_call(CallSite /*site*/, os::Nanoseconds begin) {
  const os::Nanoseconds end = os::now();
  const std::lock_guard hold{recorder->mutex};
  const OpenCall call = std::exchange(recorder->calls[own_thread()], {});
  if (recorder->is_paused) return;
  if (call.begin != 0) return close_call(call, own_thread(), end);
  extend_samples(end, {});
  if (begin == 0 && recorder->record.sites.empty())
    recorder->record.begin = end;  // the clock starts as MPI_Init returns
}

// Of a call's transfers, the one whose other side came last is what it waited for.
void note_partner(const engine::Event& event) {
  using enum engine::Stage;
  const bool has_come = event.is_send ? event.stage == complete : event.stage == matched;
  if (!has_come || event.rank < 0 || to_int(event.peer) >= bootstrap::job().size) return;
  // The library's own threads may do the transfer of a thread that waits.
  for (auto& entry : recorder->calls) {
    if (entry.second.begin == 0) continue;
    entry.second.partner = to_int(event.peer);
    entry.second.partner_came = os::now();
  }
}

void record_transfer(const engine::Event& event) {
  while_recording([&] {
    note_partner(event);
    if (event.stage != engine::Stage::posted || !event.is_send ||
        event.context.traffic() == Context::Traffic::collective || event.context.traffic() == Context::Traffic::service)
      return;
    recorder->given.add(event.peer, event.bytes);
    if (event.context.traffic() != Context::Traffic::user) return;
    recorder->sent.add(event.peer, event.bytes);
    if (event.buffer.is_on_device()) recorder->record.sent_from_gpu += event.bytes;
  });
}

void count_blocks(const check::CollectiveCall& call) {
  using check::Flow;
  using Shape = check::Side::Shape;
  const Comm& comm = call.comm;
  const check::Side& side = call.out.block || call.flow != Flow::all ? call.out : call.in;  // in place
  const auto bytes_of_block = [&](int index) {
    const check::Data block = side.block(index);
    return block.is_valid() ? block.count * block.type->size() : 0;
  };
  if (!side.block) return;
  const bool is_for_each =
      call.flow == Flow::all || (call.flow == Flow::from_root && call.root == (comm.is_inter() ? kRoot : comm.rank));
  if (is_for_each && side.shape != Shape::listed) return recorder->given.add_for_each(comm.peers, bytes_of_block(0));
  const std::vector<int> partners = check::list_partners(call, true);
  for (int index = 0; index < std::ssize(partners); ++index) {
    if (partners[index] == kProcNull || comm.peers->peer(partners[index]) == engine::self()) continue;
    if (const Count bytes = bytes_of_block(index)) recorder->given.add(comm.peers->peer(partners[index]), bytes);
  }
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
  // The first rank holds everyone's, in about 128 MiB.
  recorder->most_samples = std::clamp((4 << 20) / bootstrap::job().size, 64, 4096);
  recorder->traced_calls = traced_calls;
  RankRecord& record = recorder->record;
  const os::Nanoseconds calendar = os::read_clock(CLOCK_REALTIME);
  record.begin = os::now();
  record.calendar_offset = calendar - record.begin;
  record.samples.first = calendar / record.samples.period;
  pause_recording(false);
  set_watch(Watcher::profile, {record_call, record_transfer, open_call});
  start_observing(engine::kArgumentsAreInspected);
}

void pause_recording(bool paused) {
  const std::lock_guard hold{recorder->mutex};
  recorder->is_paused = paused || recorder->has_stopped;
}

const RankRecord& stop_recording() {
  set_watch(Watcher::profile, {});
  std::vector<PeerVolume> carried = carried_volumes();
  const std::lock_guard hold{recorder->mutex};
  RankRecord& record = recorder->record;
  if (std::exchange(recorder->has_stopped, true)) return record;
  recorder->is_paused = true;
  record.end = os::now();
  for (const auto& [thread, call] : recorder->calls) {
    if (call.begin != 0 && !std::string_view{call.site.name}.ends_with("inalize")) close_call(call, thread, record.end);
  }
  record.host = bootstrap::job().host_name;
  record.staged = datatype::bytes_staged;
  record.copied_on_gpus = datatype::bytes_copied_on_devices;
  record.carried = std::move(carried);
  record.sent = recorder->sent.by_peer();
  record.given = recorder->given.by_peer();
  record.fetched = recorder->fetched.by_peer();
  recorder->sent.add_sizes_to(record.sizes);
  recorder->given.add_sizes_to(record.data_sizes);
  recorder->fetched.add_sizes_to(record.data_sizes);
  return record;
}

void record_collective(const check::CollectiveCall& call) {
  record_meeting(call.comm);
  while_recording([&] { count_blocks(call); });
}

void record_meeting(const Comm& comm, Count bytes_for_each) {
  while_recording([&] {
    // Communicators with no common member may have one context.
    const int leader = std::min(to_int(comm.group->peer(0)), to_int(comm.peers->peer(0)));
    const std::uint64_t digest =
        comm::Label{"meeting"}.add(comm.context).add(static_cast<std::uint64_t>(leader)).value();
    const auto name = static_cast<std::uint32_t>(digest >> 32 ^ digest) | 1U;
    OpenCall& call = recorder->calls[own_thread()];
    call.begins = call.awaits = {name, static_cast<std::uint32_t>(coll::calls_begun(comm))};
    if (bytes_for_each > 0) recorder->given.add_for_each(comm.peers, bytes_for_each);
  });
}

void record_access(PeerId target, Count bytes, bool fetches) {
  while_recording([&] { (fetches ? recorder->fetched : recorder->given).add(target, bytes); });
}

void record_request(const Request& request) {
  while_recording([&] {
    if (const Meeting begun = recorder->calls[own_thread()].begins; begun.comm != 0 && !request.persistent)
      recorder->meetings[&request] = begun;
  });
}

void record_completion(const Request& request) {
  while_recording([&] {
    if (const auto entry = recorder->meetings.extract(&request)) recorder->calls[own_thread()].awaits = entry.mapped();
  });
}

}  // namespace tutti::tools
