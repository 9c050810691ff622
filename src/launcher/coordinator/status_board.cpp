#include "launcher/coordinator/status_board.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "wire/status_table.hpp"

namespace tutti::launcher {
namespace {

using wire::Activity;

constexpr os::Nanoseconds kPatience = 2 * os::kSecond;

}  // namespace

void StatusBoard::survey(const std::vector<Job>& jobs, bool every_rank, Reader reader) {
  Survey& survey = surveys_[++requests_];
  survey = {.deadline = os::now() + kPatience, .every_rank = every_rank, .reader = std::move(reader)};
  for (const Job& job : jobs) {
    Sheet& sheet = survey.sheets.emplace_back(Sheet{job, std::vector<Activity>(job.description.size)});
    for (int rank = 0; rank < job.description.size; ++rank) {
      if (job.ended[rank]) sheet.activities[rank].state = Activity::State::ended;
      survey.missing += !job.ended[rank];
    }
    tree_.send(kEveryNode, wire::Note{.job = job.description.id,
                                      .to = wire::Note::kAllRanks,
                                      .bytes = Encoder{}.put(wire::Topic::status_request).put(requests_).take()});
  }
  std::sort(survey.sheets.begin(), survey.sheets.end(),
            [](const Sheet& a, const Sheet& b) { return a.job.number < b.job.number; });
}

void StatusBoard::survey_at_end(const std::vector<Job>& jobs, Reader reader) {
  for (const Job& job : jobs) {
    tree_.send(kEveryNode,
               wire::Note{.job = job.description.id,
                          .to = wire::Note::kAllRanks,
                          .bytes = Encoder{}.put(wire::Topic::salvage_request).put(wire::Note::kLauncher).take()});
  }
  survey(jobs, false, std::move(reader));
  last_survey_ = requests_;
}

void StatusBoard::on_note(const wire::Note& note) {
  Decoder decoder{note.bytes};
  const auto topic = decoder.get<wire::Topic>();
  if (const auto last = surveys_.find(last_survey_); last != surveys_.end()) {
    if (topic == wire::Topic::salvage_begun) {
      ++last->second.missing;
      last->second.deadline = os::now() + wire::kSecondsToSalvage * os::kSecond;
    } else if (topic == wire::Topic::salvaged) {
      --last->second.missing;
    }
  }
  if (topic != wire::Topic::status) return;
  const auto activity = decoder.get<Activity>();
  const auto survey = surveys_.find(activity.request);
  if (survey == surveys_.end()) return;
  for (Sheet& sheet : survey->second.sheets) {
    if (sheet.job.description.id != note.job) continue;
    sheet.activities.at(note.from) = activity;
    --survey->second.missing;
  }
}

void StatusBoard::watch(EventLoop& loop) {
  for (const auto& [request, survey] : surveys_) {
    loop.at(survey.missing > 0 ? survey.deadline : os::now(), [this, request = request] { conclude(request); });
  }
}

void StatusBoard::conclude(std::uint64_t request) {
  const Survey survey = std::move(surveys_.extract(request).mapped());
  std::string text;
  for (const Sheet& sheet : survey.sheets) {
    if (sheet.job.number > 0) text += fmt::format("Spawned job {}:\n", sheet.job.number);
    const wire::JobDescription& job = sheet.job.description;
    const auto host_of = [&](int rank) { return job.host_names[job.placement.host_of(rank)]; };
    text += wire::make_status_table(sheet.activities, host_of, survey.every_rank);
  }
  survey.reader(text);
}

}  // namespace tutti::launcher
