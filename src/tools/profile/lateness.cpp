#include "tools/profile/lateness.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace tutti::tools {
namespace {

// All ranks at one moment. A rank waits if following whom each needs leads to one that is outside MPI. A chain that
// ends inside a call, or goes round, is data on the move.
class Moment {
 public:
  Moment(const std::map<int, Samples>& all, os::Nanoseconds time)
      : now_(all.rbegin()->first + 1), culprits_(now_.size(), kUnknown) {
    for (const auto& [rank, samples] : all) {
      const Sample* sample = now_[rank] = samples.at(time);
      if (!sample || sample->next.comm == 0) continue;
      const auto [entry, is_new] = laggards_.try_emplace(sample->next.comm, rank);
      const Sample& other = *now_[entry->second];
      if (std::tie(sample->next.sequence, other.arrives_in) < std::tie(other.next.sequence, sample->arrives_in))
        entry->second = rank;
    }
  }

  const Sample* sample_of(int rank) const { return rank >= 0 && rank < std::ssize(now_) ? now_[rank] : nullptr; }

  // Sample::kNone if there is none.
  int culprit_of(int waiter) {
    std::vector<int> chain;
    int rank = waiter;
    for (; sample_of(rank) && now_[rank]->is_inside && culprits_[rank] == kUnknown; rank = needed_by(*now_[rank]))
      culprits_[chain.emplace_back(rank)] = Sample::kNone;
    const int culprit = !sample_of(rank) ? Sample::kNone : now_[rank]->is_inside ? culprits_[rank] : rank;
    for (const int link : chain) culprits_[link] = culprit;
    return culprit;
  }

 private:
  static constexpr int kUnknown = -2;

  int needed_by(const Sample& sample) const {
    if (sample.awaited.comm == 0) return sample.partner;
    const auto laggard = laggards_.find(sample.awaited.comm);
    return laggard != laggards_.end() && now_[laggard->second]->next.sequence <= sample.awaited.sequence
               ? laggard->second
               : Sample::kNone;
  }

  std::vector<const Sample*> now_;
  std::vector<int> culprits_;
  std::unordered_map<std::uint32_t, int> laggards_;  // by communicator: the rank that is furthest behind
};

}  // namespace

void Lateness::add(int rank, const RankRecord& record, const std::vector<std::string>& lines) {
  std::vector<std::int32_t> numbers;
  for (std::size_t site = 0; site < lines.size(); ++site) {
    const auto [entry, is_new] = line_numbers_.try_emplace({record.sites[site].call, lines[site]}, lines_.size());
    if (is_new) lines_.push_back(entry->first);
    numbers.push_back(entry->second);
  }
  for (Sample& sample : (samples_[rank] = record.samples).list) {
    for (std::int32_t* site : {&sample.site, &sample.previous})
      *site = *site == Sample::kNone ? *site : numbers.at(*site);
  }
}

Lateness::Findings Lateness::find() const {
  Findings findings;
  if (samples_.empty()) return findings;
  for (const auto& entry : samples_) findings.period = std::max(findings.period, entry.second.period);
  std::set<os::Nanoseconds> times;  // not a range, since a host's calendar may be far out
  for (const auto& [rank, samples] : samples_) {
    for (std::size_t index = 0; index < samples.list.size(); ++index) {
      if (samples.list[index].is_inside && samples.time_of(index) % findings.period == 0)
        times.insert(samples.time_of(index));
    }
  }
  struct Charges {
    std::map<int, os::Nanoseconds> by_rank;
    std::map<std::int32_t, os::Nanoseconds> by_line;
  };
  std::map<std::pair<std::int32_t, std::int32_t>, Charges> charges;
  std::vector<Share> shares(lines_.size());
  for (const os::Nanoseconds time : times) {
    Moment moment{samples_, time};
    for (const auto& entry : samples_) {
      const Sample* own = moment.sample_of(entry.first);
      if (!own || !own->is_inside) continue;
      ++shares[own->site].inside;
      const int culprit = moment.culprit_of(entry.first);
      const Sample* late = moment.sample_of(culprit);
      if (!late) continue;
      ++shares[own->site].waiting;
      Charges& stretch = charges[{late->previous, late->site}];
      stretch.by_rank[culprit] += findings.period;
      stretch.by_line[own->site] += findings.period;
    }
  }
  for (std::size_t line = 0; line < lines_.size(); ++line) findings.shares[lines_[line]] = shares[line];
  for (auto& [ends, stretch] : charges) {
    Cause& cause = findings.causes.emplace_back(Cause{ends.first == Sample::kNone ? Line{} : lines_[ends.first],
                                                      lines_[ends.second], 0, std::move(stretch.by_rank)});
    for (const auto& [line, time] : stretch.by_line) cause.waited += cause.by_waiting_line[lines_[line]] = time;
  }
  std::ranges::stable_sort(findings.causes, std::greater{}, &Cause::waited);
  return findings;
}

}  // namespace tutti::tools
