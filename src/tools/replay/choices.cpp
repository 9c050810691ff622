#include "tools/replay/choices.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <mutex>
#include <random>
#include <unordered_map>

#include "base/error_of.hpp"
#include "base/immortal.hpp"
#include "base/report.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/registry.hpp"
#include "engine/wait.hpp"
#include "os/files.hpp"
#include "os/source_lines.hpp"
#include "tools/watch.hpp"

namespace tutti::tools::replay {
namespace {

// No message comes from it.
constexpr int kNobody = INT32_MAX;

struct Steering {
  std::mutex mutex;
  std::int64_t seed = -1;
  bool is_shaken = false;  // a replay has the seed, but takes its other choices from the record
  std::mt19937_64 random;
  std::uint64_t sends = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> collectives;  // by context
  std::uint64_t lingerings = 0;
  std::uint64_t choices = 0;
  std::optional<JournalWriter> writer;
  std::optional<JournalReader> reader;
  std::unordered_map<const Request*, std::uint64_t> open_receives;  // the numbers of their entries
};
Immortal<Steering> steering;

bool toss(std::uint64_t subject, std::uint64_t number) {
  std::seed_seq mix{steering->seed, steering->seed >> 32, static_cast<std::int64_t>(subject % INT32_MAX),
                    static_cast<std::int64_t>(number)};
  std::array<std::uint32_t, 1> result{};
  mix.generate(result.begin(), result.end());
  return (result[0] >> 16) % 2 != 0;
}

std::string describe_choice(Choice choice, int detail) {
  const std::string tag = detail == kAnyTag ? "any tag" : fmt::format("tag {}", detail);
  switch (choice) {
    case Choice::source: return "a receive from any rank with " + tag;
    case Choice::probe: return "a probe with " + tag;
    case Choice::flag: return fmt::format("a test of {} request{}", detail, detail == 1 ? "" : "s");
    case Choice::index: return fmt::format("a pick among {} requests", detail);
    case Choice::cancel: return "the cancelling of a receive";
  }
  return "something unknown";
}

// It may be under a lane's lock, where nothing can be thrown, and a record with a hole would mislead.
void use_journal(auto use) {
  const std::optional<Error> error = error_of(use);
  if (!error) return;
  report("the record of this run failed", error->detail);
  bootstrap::abort_job(1);
}

void note_match(const engine::Event& event) {
  if (event.is_send || (event.stage != engine::Stage::matched && event.stage != engine::Stage::complete)) return;
  const std::lock_guard hold{steering->mutex};
  const auto open = steering->open_receives.extract(event.request);
  if (open && event.stage == engine::Stage::matched && steering->writer)
    use_journal([&] { steering->writer->set_value(open.mapped(), event.rank); });
}

std::string journal_path(const std::string& folder) { return fmt::format("{}/rank-{}", folder, bootstrap::job().rank); }

}  // namespace

void start() {
  const std::string seed = setting("TUTTI_SHAKE").text();
  const std::string to_record = setting("TUTTI_RECORD").text();
  const std::string to_replay = setting("TUTTI_REPLAY").text();
  if (seed.empty() && to_record.empty() && to_replay.empty()) return;
  const bootstrap::Job& job = bootstrap::job();
  if (!to_replay.empty() && !(seed.empty() && to_record.empty()))
    fail(ErrorClass::arg, "A replay takes all its choices from the record. Leave out --shake and --record.");
  if (job.survives_faults)
    fail(ErrorClass::arg, "A job that may lose ranks cannot be shaken, recorded or replayed. Leave out --with-ft.");
  if (!job.parent_port.empty() && !(to_record.empty() && to_replay.empty()))
    fail(ErrorClass::arg, "A job that spawns cannot be recorded or replayed. Leave out --record and --replay.");
  if (!seed.empty()) {
    steering->seed = parse_integer(seed).value_or(-1);
    if (steering->seed < 0)
      fail(ErrorClass::arg, "The seed of --shake or TUTTI_SHAKE is '{}'. Give a whole number from 0 up.",
           printable(seed));
    steering->is_shaken = true;
    steering->random.seed(static_cast<std::uint64_t>(steering->seed) * job.size + job.rank);
  }
  if (!to_record.empty()) {
    if (mkdir(to_record.c_str(), 0777) != 0 && errno != EEXIST)
      fail_with_errno(fmt::format("make the folder {} for the record", to_record));
    steering->writer.emplace(journal_path(to_record),
                             JournalHeader{.ranks = job.size, .rank = job.rank, .seed = steering->seed});
    set_watch(Watcher::choices, {.on_transfer = note_match});
  }
  if (!to_replay.empty())
    steering->seed = steering->reader.emplace(journal_path(to_replay), job.rank, job.size).header().seed;
  start_observing(engine::kChoicesAreSteered | (steering->seed >= 0 ? engine::kArgumentsAreInspected : 0U));
}

void finish() {
  const std::lock_guard hold{steering->mutex};
  if (steering->writer) steering->writer->finish();
  steering->writer.reset();
  if (!steering->reader) return;
  const JournalEntry entry = steering->reader->next().value_or(JournalEntry{});
  if (entry.choice != Choice{})
    depart(fmt::format("The rank is finishing, but the recorded one went on to {}.",
                       describe_choice(entry.choice, entry.detail)));
  steering->reader.reset();
}

void depart(std::string_view how) {
  const std::string call =
      current_call ? fmt::format("{} at {}: ", current_call->name, os::source_line(current_call->caller)) : "";
  report(
      fmt::format("{}the replay departs from its record, after {} choices", call, steering->choices),
      fmt::format("{}\nThe program, its input and all else that it depends on, such as the time, must be as they were.",
                  how));
  bootstrap::abort_job(1);
}

std::optional<int> replayed(Choice choice, int detail, int end) {
  const std::lock_guard hold{steering->mutex};
  if (!steering->reader) return std::nullopt;
  JournalEntry entry{};
  use_journal([&] { entry = steering->reader->next().value_or(entry); });
  const bool is_over = entry.choice == Choice{};
  if (is_over && steering->reader->header().is_whole == 0) {
    report(fmt::format("the record ends here, after {} choices, as the recorded run did; the rank goes on unsteered",
                       steering->choices));
    steering->reader.reset();
    return std::nullopt;
  }
  if (is_over)
    depart(fmt::format("This is {}, but the recorded rank made no more choices.", describe_choice(choice, detail)));
  if (entry.choice != choice || entry.detail != detail)
    depart(fmt::format("This is {}, but the record has {}.", describe_choice(choice, detail),
                       describe_choice(entry.choice, entry.detail)));
  if (entry.value < -1 || entry.value >= end)
    depart(fmt::format("This is {}, which cannot give {} as the record says.", describe_choice(choice, detail),
                       entry.value));
  ++steering->choices;
  return entry.value;
}

void record(Choice choice, int detail, int value) {
  const std::lock_guard hold{steering->mutex};
  if (steering->writer) use_journal([&] { steering->writer->add(choice, detail, value); });
}

std::size_t shaken(std::size_t bound) {
  if (!steering->is_shaken) return 0;
  const std::lock_guard hold{steering->mutex};
  return steering->random() % bound;
}

void linger() {
  if (!steering->is_shaken) return;
  // Ever more seldom, so that a long run stays about as fast.
  constexpr std::uint64_t kEagerLingerings = 256;
  std::unique_lock hold{steering->mutex};
  const std::uint64_t odds = 1 + steering->lingerings / kEagerLingerings;
  if (steering->random() % (odds * odds) != 0) return;
  ++steering->lingerings;
  const auto period = static_cast<os::Nanoseconds>(steering->random() % os::kMillisecond);
  hold.unlock();
  const os::Nanoseconds end = os::now() + period;
  engine::wait_until([end] { return os::now() >= end; }, {.unannounced = true});
}

bool withholds_buffering() {
  const std::lock_guard hold{steering->mutex};
  return steering->seed >= 0 && toss(bootstrap::job().rank, ++steering->sends);
}

bool synchronizes(const Comm& comm) {
  if (steering->seed < 0 || !comm::strangers_in(comm).empty()) return false;
  const std::lock_guard hold{steering->mutex};
  return toss(~0ULL, ++steering->collectives[comm.context.bits()]);
}

void forget(const Comm& comm) {
  const std::lock_guard hold{steering->mutex};
  steering->collectives.erase(comm.context.bits());
}

int choose_source(const Request& receive, int tag, std::span<const int> senders) {
  if (const std::optional<int> source = replayed(Choice::source, tag, receive.comm->peers->size()))
    return *source < 0 ? kNobody : *source;
  const int source = steering->is_shaken && !senders.empty() ? senders[shaken(senders.size())] : kAnySource;
  const std::lock_guard hold{steering->mutex};
  if (steering->writer)
    use_journal([&] { steering->open_receives[&receive] = steering->writer->add(Choice::source, tag, -1); });
  return source;
}

std::string describe_steering() {
  if (!setting("TUTTI_REPLAY").text().empty())
    return "This is a replay. If the recorded run did not stop here, the program has departed from it.\n";
  return steering->is_shaken ? "Under --shake some standard sends are not buffered, and some collectives synchronize.\n"
                             : "";
}

}  // namespace tutti::tools::replay
