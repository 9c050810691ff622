// Sums the records into the JSON that page.html draws.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "os/files.hpp"
#include "tools/profile/json.hpp"
#include "tools/profile/lateness.hpp"
#include "tools/profile/page.hpp"
#include "tools/profile/writers.hpp"
#include "tools/python.hpp"

namespace tutti::tools {
namespace {

constexpr int kProfileVersion = 1;
constexpr std::size_t kMostCauses = 20;

struct LineTotal {
  Count calls = 0;
  os::Nanoseconds time = 0;
  int ranks = 0;
  os::Nanoseconds longest = -1;
  int slowest_rank = 0;
};

class PageWriter final : public RecordWriter {
 public:
  PageWriter(Output output, int job_size)
      : output_{std::move(output)}, job_size_{job_size}, ranks_per_cell_{ranks_per_cell(job_size)} {}

  void add(int rank, const RankRecord& record, const std::vector<std::string>& lines) override {
    std::map<std::string, os::Nanoseconds> by_call;
    std::map<Line, LineTotal> by_line;  // inlining gives one line several sites
    for (std::size_t index = 0; index < lines.size(); ++index) {
      const SiteTotal& site = record.sites[index];
      by_call[site.call] += site.time;
      by_line[{site.call, lines[index]}].calls += site.calls;
      by_line[{site.call, lines[index]}].time += site.time;
    }
    for (const auto& [line, own] : by_line) {
      LineTotal& total = lines_[line];
      total.calls += own.calls;
      total.time += own.time;
      ++total.ranks;
      if (own.time > total.longest) std::tie(total.longest, total.slowest_rank) = std::pair{own.time, rank};
    }
    ranks_.push_back(fmt::format(R"({{"rank":{},"host":{},"wall":{},"gpu":[{},{},{}],"calls":{}}})", rank,
                                 json_string(record.host), record.end - record.begin, record.sent_from_gpu,
                                 record.staged, record.copied_on_gpus, json_array(by_call, [](const auto& entry) {
                                   return fmt::format("[{},{}]", json_string(entry.first), entry.second);
                                 })));
    add_volumes(sent_, rank, record.sent);
    add_volumes(carried_, rank, record.carried);
    add_volumes(data_, rank, record.given);
    add_volumes(data_, rank, record.fetched, true);
    add_sizes(sizes_, record.sizes);
    add_sizes(data_sizes_, record.data_sizes);
    lateness_.add(rank, record, lines);
  }

  void finish() override {
    Lateness::Findings findings = lateness_.find();
    findings.causes.resize(std::min(findings.causes.size(), kMostCauses));
    const auto line_json = [&](const auto& entry) {
      const auto& [line, total] = entry;
      const Lateness::Share share = findings.shares[line];
      const double waiting =
          share.inside == 0 ? 0 : static_cast<double>(share.waiting) / static_cast<double>(share.inside);
      return fmt::format(
          R"({{"call":{},"line":{},"calls":{},"time":{},"ranks":{},"longest":{},"slowestRank":{},"waiting":{:.0f}}})",
          json_string(line.first), json_string(line.second), total.calls, total.time, total.ranks, total.longest,
          total.slowest_rank, waiting * static_cast<double>(total.time));
    };
    const auto size_json = [](const SizeClass& size) { return fmt::format("[{},{}]", size.messages, size.bytes); };
    constexpr std::string_view kSlot = "PROFILE_JSON";
    const std::size_t slot = kProfilePage.find(kSlot);
    output_(kProfilePage.substr(0, slot));
    output_(fmt::format(
        R"({{"format":"tutti-profile","version":{},"program":{},"size":{},"ranksPerCell":{},)"
        R"("ranks":{},"lines":{},"sizes":{},"sent":{},"carried":{},"data":{},"dataSizes":{},"samplePeriod":{},"causes":{}}})",
        kProfileVersion, json_string(program_name()), job_size_, ranks_per_cell_, json_array(ranks_, std::identity{}),
        json_array(lines_, line_json), json_array(sizes_, size_json), map_json(sent_), map_json(carried_),
        map_json(data_), json_array(data_sizes_, size_json), findings.period, json_array(findings.causes, cause_json)));
    output_(kProfilePage.substr(slot + kSlot.size()));
  }

 private:
  using Line = Lateness::Line;
  using HeatMap = std::map<std::pair<int, int>, SizeClass>;

  void add_volumes(HeatMap& map, int rank, const std::vector<PeerVolume>& volumes, bool are_inward = false) const {
    for (const PeerVolume& volume : volumes) {
      if (volume.rank >= job_size_ || volume.messages == 0) continue;
      const int own = rank / ranks_per_cell_;
      const int other = static_cast<int>(volume.rank) / ranks_per_cell_;
      map[are_inward ? std::pair{other, own} : std::pair{own, other}] += {volume.messages, volume.bytes};
    }
  }

  static std::string cause_json(const Lateness::Cause& cause) {
    const auto largest = [](const auto& times) {
      return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
    };
    const auto line_json = [](const Line& line) {
      return fmt::format("[{},{}]", json_string(line.first), json_string(line.second));
    };
    const auto [rank, for_rank] = largest(cause.by_late_rank);
    return fmt::format(R"({{"from":{},"to":{},"waited":{},"ranks":{},"rank":{},"waitedForRank":{},"waitIn":{}}})",
                       line_json(cause.from), line_json(cause.to), cause.waited, cause.by_late_rank.size(), rank,
                       for_rank, line_json(largest(cause.by_waiting_line).first));
  }

  static std::string map_json(const HeatMap& map) {
    return json_array(map, [](const auto& cell) {
      return fmt::format("[{},{},{},{}]", cell.first.first, cell.first.second, cell.second.messages, cell.second.bytes);
    });
  }

  Output output_;
  int job_size_;
  int ranks_per_cell_;
  std::vector<std::string> ranks_;
  std::map<Line, LineTotal> lines_;
  std::vector<SizeClass> sizes_;
  HeatMap sent_;
  HeatMap carried_;
  HeatMap data_;
  std::vector<SizeClass> data_sizes_;
  Lateness lateness_;
};

}  // namespace

std::unique_ptr<RecordWriter> make_page_writer(Output output, int job_size) {
  return std::make_unique<PageWriter>(std::move(output), job_size);
}

}  // namespace tutti::tools
