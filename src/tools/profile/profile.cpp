#include "tools/profile/profile.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <map>

#include "base/immortal.hpp"
#include "base/serial.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "os/files.hpp"
#include "p2p/p2p.hpp"
#include "tools/profile/writers.hpp"

namespace tutti::tools {
namespace {

// Absolute, since the program may change its directory. Empty if not wanted.
Immortal<std::string> page_path;
Immortal<std::string> trace_path;
std::atomic<bool> is_profile_over{false};

std::string output_path(std::string_view setting_name) {
  const std::string given = setting(setting_name).text();
  if (given.empty()) return {};
  const bootstrap::Job& job = bootstrap::job();
  std::string path = os::join_path(os::current_directory(), given);
  if (!job.parent_port.empty()) {  // a spawned job must not overwrite its parent's
    const std::size_t dot = path.rfind('.');
    path.insert(dot != std::string::npos && dot > path.rfind('/') ? dot : path.size(),
                fmt::format("-{:08x}", static_cast<std::uint32_t>(job.id)));
  }
  const std::string folder = fmt::format("{}/", os::directory_name(path));  // the root's name is empty
  if (job.rank == 0 && access(path.c_str(), W_OK) != 0 &&
      (errno != ENOENT || access(folder.c_str(), W_OK | X_OK) != 0)) {
    fail_with_errno(fmt::format("write {}, which {} names", path, setting_name));
  }
  return path;
}

Output open_output(const std::string& path) {
  const auto file =
      std::make_shared<os::Descriptor>(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file->get() < 0) fail_with_errno("write " + path);
  return [file, path](std::string_view text) {
    if (!os::write_all(file->get(), std::as_bytes(std::span{text}))) fail_with_errno("write " + path);
  };
}

p2p::Route record_route(Comm& everyone, int rank) { return {everyone, rank, 0, Context::Traffic::service}; }

// The first exchange makes the connection, and the second compares the clocks.
constexpr int kClockExchanges = 2;

void hand_in(Comm& everyone, const RankRecord& record) {
  const p2p::Route writer = record_route(everyone, 0);
  for (int exchange = 0; exchange < kClockExchanges; ++exchange) {
    p2p::recv(writer, {});
    p2p::send(writer, Buffer::of(bytes_of(os::now())));
  }
  p2p::send(writer, Buffer::of(Encoder{}.put(record).bytes()));
}

void shift_timeline(RankRecord& record, os::Nanoseconds lag) {
  for (TracedCall& call : record.timeline) {
    call.begin += lag;
    call.end += lag;
  }
}

RankRecord fetch_record(Comm& everyone, int rank) {
  const p2p::Route route = record_route(everyone, rank);
  os::Nanoseconds lag = 0;
  for (int exchange = 0; exchange < kClockExchanges; ++exchange) {
    const os::Nanoseconds asked = os::now();
    os::Nanoseconds theirs = 0;
    p2p::sendrecv(route, {}, route, Buffer::of(bytes_of(theirs)));
    lag = (asked + os::now()) / 2 - theirs;
  }
  std::vector<std::byte> bytes(p2p::probe(route).bytes);
  p2p::recv(route, Buffer::of(bytes));
  auto record = Decoder{bytes}.get<RankRecord>();
  const bootstrap::Job& job = bootstrap::job();
  if (job.host_of(to_int(everyone.group->peer(rank))) == job.host_of(job.rank)) return record;
  shift_timeline(record, lag);
  return record;
}

class Scribe {
 public:
  Scribe() {
    // A job can be cut short just as it finishes.
    static std::atomic<bool> is_taken{false};
    if (is_taken.exchange(true)) return;
    attempt([&] {
      if (!page_path->empty()) writers_.push_back(make_page_writer(open_output(*page_path), bootstrap::job().size));
      if (!trace_path->empty()) writers_.push_back(make_trace_writer(open_output(*trace_path)));
    });
  }

  void add(int rank, const RankRecord& record) {
    std::vector<std::string> lines;
    for (const SiteTotal& site : record.sites) {
      const auto [entry, is_new] = lines_.try_emplace(site.place);
      if (is_new) entry->second = os::source_line(site.place);
      lines.push_back(entry->second);
    }
    attempt([&] {
      for (const auto& writer : writers_) writer->add(rank, record, lines);
    });
  }

  void finish() {
    if (failure_) throw Error{*failure_};
    for (const auto& writer : writers_) writer->finish();
  }

 private:
  // The other ranks wait to hand in their records, so a failure to write is put off until they all have.
  void attempt(const std::function<void()>& write) {
    try {
      if (!failure_) write();
    } catch (const Error& error) {
      failure_ = error;
    }
  }

  std::vector<std::unique_ptr<RecordWriter>> writers_;
  std::map<os::CodePlace, std::string> lines_;
  std::optional<Error> failure_;
};

}  // namespace

void start_profile() {
  *page_path = output_path("TUTTI_PROFILE");
  *trace_path = output_path("TUTTI_TRACE");
  if (!is_profiling()) return;
  start_recording(trace_path->empty() ? 0 : setting("TUTTI_TRACE_CALLS").number());
}

void write_profile(Comm& everyone, const RankRecord& own) {
  coll::barrier(everyone);  // until all are here, the job may still be cut short
  is_profile_over = true;
  if (everyone.rank != 0) return hand_in(everyone, own);
  Scribe scribe;
  scribe.add(bootstrap::job().rank, own);
  for (int rank = 1; rank < everyone.size(); ++rank) {
    scribe.add(to_int(everyone.group->peer(rank)), fetch_record(everyone, rank));
  }
  scribe.finish();
}

bool is_profiling() { return !is_profile_over && !(page_path->empty() && trace_path->empty()); }

void write_profile(const std::function<std::optional<RankRecord>(int rank)>& fetch) {
  Scribe scribe;
  const os::Nanoseconds own_offset = stop_recording().calendar_offset;
  for (int rank = 0; rank < bootstrap::job().size; ++rank) {
    std::optional<RankRecord> record = fetch(rank);
    if (!record) continue;
    shift_timeline(*record, record->calendar_offset - own_offset);
    scribe.add(rank, *record);
  }
  scribe.finish();
}

}  // namespace tutti::tools
