#include "tools/deadlock/inquiry.hpp"

#include <algorithm>

#include "tools/deadlock/prover.hpp"

namespace tutti::tools {

void Inquiry::on_snapshot(Snapshot snapshot) {
  const int rank = snapshot.rank;
  const bool was_asked = unanswered_.erase(rank) > 0;
  if (was_asked && snapshot.round == round_ && snapshot.version == latest_.at(rank).version) {
    confirmed_[rank] = std::move(snapshot);
    return;
  }
  has_news_ = true;
  is_growing_ |= !latest_.contains(rank);
  latest_[rank] = std::move(snapshot);
}

Inquiry::Step Inquiry::on_tick(const std::vector<int>& lost) {
  if (is_idle()) return {};
  // Holding back while more ranks are stalling makes the report whole.
  const bool more_may_come = round_is_open_ ? !unanswered_.empty() : std::exchange(is_growing_, false);
  if (more_may_come && ++ticks_waited_ < kPatience) return {};
  ticks_waited_ = 0;
  return round_is_open_ ? close_round(lost) : open_round(lost);
}

Inquiry::Step Inquiry::open_round(const std::vector<int>& lost) {
  has_news_ = false;
  const bool seems_likely = !said_likely_ && is_likely_stuck(job_size_, latest_, lost);
  if (!seems_likely && !has_overdue(latest_) && find_stuck_ranks(job_size_, with_lock_holders(latest_), lost).empty())
    return {};
  round_is_open_ = true;
  for (const auto& entry : latest_) unanswered_.insert(entry.first);
  return {.round = ++round_, .ranks_to_ask = {unanswered_.begin(), unanswered_.end()}};
}

Inquiry::Step Inquiry::close_round(const std::vector<int>& lost) {
  round_is_open_ = false;
  // These have gone on. Each will answer when it next stalls.
  for (const int rank : std::exchange(unanswered_, {})) latest_.erase(rank);
  Step step{.evidence = with_lock_holders(std::exchange(confirmed_, {}))};
  step.stuck = find_stuck_ranks(job_size_, step.evidence, lost);
  step.is_likely = step.stuck.empty() && !said_likely_ && is_likely_stuck(job_size_, step.evidence, lost);
  said_likely_ |= step.is_likely;
  step.overdue = step.stuck.empty() && !step.is_likely && has_overdue(step.evidence);
  said_overdue_ |= step.overdue;
  return step;
}

bool Inquiry::has_overdue(const Snapshots& snapshots) const {
  return !said_overdue_ &&
         std::any_of(snapshots.begin(), snapshots.end(), [](const auto& entry) { return entry.second.overdue; });
}

}  // namespace tutti::tools
