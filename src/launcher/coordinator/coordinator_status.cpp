// The coordinator's answers to tutti-status, and the same table when time runs out.
#include <algorithm>

#include "base/text.hpp"
#include "launcher/coordinator/coordinator.hpp"

namespace tutti::launcher {
namespace {

constexpr int kTimedOut = 124;  // as timeout(1) has it

std::string describe_command(const std::vector<wire::Program>& programs) {
  if (programs.empty()) return "(spawned by a program that runs alone)";
  std::string text;
  for (const wire::Program& program : programs) {
    if (!text.empty()) text += " :";
    for (const std::string& word : program.arguments) text += (text.empty() ? "" : " ") + shell_quote(word);
  }
  return printable(text);
}

}  // namespace

std::vector<StatusBoard::Job> Coordinator::list_jobs() const {
  std::vector<StatusBoard::Job> jobs;
  jobs.reserve(jobs_.size());
  for (const auto& [id, job] : jobs_) jobs.push_back({job.number, job.description, job.ended});
  return jobs;
}

void Coordinator::on_status_request(wire::StatusRequest request, Asker asker) {
  if (request.detail != wire::StatusRequest::Detail::summary) {
    return status_board_.survey(list_jobs(), request.detail == wire::StatusRequest::Detail::every_rank,
                                [this, asker](const std::string& table) { tree_.answer(asker, true, table); });
  }
  std::int64_t ranks = 0;
  for (const auto& [id, job] : jobs_) ranks += std::count(job.ended.begin(), job.ended.end(), false);
  const std::string age = wire::describe_duration((os::now() - started_at_) / os::kSecond);
  tree_.answer(asker, true, fmt::format("{}\n{}\n{}", ranks, age, describe_command(options_.programs)));
}

void Coordinator::on_timeout() {
  timeout_at_.reset();
  status_board_.survey_at_end(list_jobs(), [this](const std::string& table) {
    end_all(kTimedOut,
            fmt::format("the job is still running after its time limit of {} s\n{}", options_.timeout_seconds, table));
  });
}

}  // namespace tutti::launcher
