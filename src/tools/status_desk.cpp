#include "tools/status_desk.hpp"

#include <sys/socket.h>

#include <condition_variable>
#include <map>

#include "base/error_of.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "bootstrap/bootstrap.hpp"
#include "engine/biased_lock.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/random.hpp"
#include "os/thread.hpp"
#include "tools/notes.hpp"
#include "tools/status.hpp"
#include "wire/contact.hpp"
#include "wire/status_table.hpp"

namespace tutti::tools {
namespace {

struct SurveyRequest {
  std::uint64_t number;
  int asker;
  int is_for_host;
};

struct RankActivity {
  int rank = 0;
  wire::Activity activity;
  static auto fields(auto& self) { return std::tie(self.rank, self.activity); }
};
using Activities = std::vector<RankActivity>;

struct Surveys {
  std::mutex mutex;
  std::condition_variable has_news;
  std::map<std::uint64_t, std::vector<Activities>> answers;
};
Immortal<Surveys> surveys;

Activities survey(const std::vector<int>& ranks, bool is_for_host, std::chrono::seconds patience) {
  const SurveyRequest request{os::random_value<std::uint64_t>(), bootstrap::job().rank, is_for_host};
  std::unique_lock hold{surveys->mutex};
  const std::vector<Activities>& answers = surveys->answers[request.number];
  hold.unlock();
  for (const int rank : ranks) send_note(rank, wire::Topic::survey_request, request);
  hold.lock();
  surveys->has_news.wait_for(hold, patience, [&] { return answers.size() == ranks.size(); });
  Activities all;
  for (const Activities& answer : answers) all.insert(all.end(), answer.begin(), answer.end());
  surveys->answers.erase(request.number);
  return all;
}

std::string survey_job(bool every_rank) {
  const bootstrap::Job& job = bootstrap::job();
  std::vector<int> firsts(job.host_count);
  for (int rank = job.size - 1; rank >= 0; --rank) firsts[job.host_of(rank)] = rank;
  std::vector<wire::Activity> by_rank(job.size);
  for (const RankActivity& one : survey(firsts, true, std::chrono::seconds{4})) by_rank.at(one.rank) = one.activity;
  return wire::make_status_table(
      by_rank, [](int rank) { return bootstrap::client().host_name_of(rank); }, every_rank);
}

std::string sum_up_job(os::Nanoseconds started) {
  std::string command = os::read_file("/proc/self/cmdline").value_or("");
  std::ranges::replace(command, '\0', ' ');
  return fmt::format("{}\n{}\n{}", bootstrap::job().size, wire::describe_duration((os::now() - started) / os::kSecond),
                     printable(trim(command)));
}

void serve_visitor(int socket, os::Nanoseconds started) {
  using enum wire::StatusRequest::Detail;
  const timeval patience{.tv_sec = 2};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const auto question = wire::receive_frame(socket);
  if (!question) return;
  const auto detail = question->as<wire::StatusRequest>().detail;
  const wire::Answer answer{true, detail == summary ? sum_up_job(started) : survey_job(detail == every_rank)};
  os::write_all(socket, wire::Frame::of(answer).encode());
}

}  // namespace

void open_status_desk() {
  const bootstrap::Job& job = bootstrap::job();
  if (bootstrap::client().relays_notes() || job.size == 1 || job.rank != job.local_ranks.front()) return;
  const auto listener = std::make_shared<os::Descriptor>(os::listen_locally(wire::new_daemon_socket_name()));
  const auto attend = [listener, started = os::now()] {
    engine::BiasedLock::never_own();
    for (; !os::threads_must_end(); os::wait_until_readable(listener->get())) {
      if (const os::Descriptor visitor = os::accept_locally(listener->get()))
        error_of([&] { serve_visitor(visitor.get(), started); });
    }
  };
  if (*listener) os::start_thread("tutti-desk", attend, [listener] { shutdown(listener->get(), SHUT_RD); });
}

void on_survey_request(Decoder& note) {
  os::start_thread("tutti-status", [request = note.get<SurveyRequest>()] {
    engine::BiasedLock::never_own();
    const bootstrap::Job& job = bootstrap::job();
    const Activities found = request.is_for_host ? survey(job.local_ranks, false, std::chrono::seconds{2})
                                                 : Activities{{job.rank, find_activity()}};
    send_note(request.asker, Encoder{}.put(wire::Topic::survey).put(request.number).put(found).bytes());
  });
}

void on_survey(Decoder& note) {
  const std::lock_guard hold{surveys->mutex};
  const auto open = surveys->answers.find(note.get<std::uint64_t>());
  if (open != surveys->answers.end()) open->second.push_back(note.get<Activities>());
  surveys->has_news.notify_all();
}

}  // namespace tutti::tools
