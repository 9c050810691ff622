#include "launcher/daemon/daemon.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/error_of.hpp"
#include "os/random.hpp"

namespace tutti::launcher {
namespace {

// Each rank takes up to five of our descriptors. Returns the limit as it was.
rlimit raise_open_files_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return limit;
}

}  // namespace

Daemon::Daemon(Tree& tree)
    : host_{.tree = tree, .socket_name = wire::new_daemon_socket_name(), .open_files = raise_open_files_limit()},
      reception_{[this](int ticket, wire::Frame question) { on_question(ticket, std::move(question)); }} {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  reception_.listen(host_.socket_name);
}

void Daemon::kill_everything() {
  jobs_.clear();
  kill_strays(host_.socket_name);
}

void Daemon::handle(const wire::Frame& frame) {
  switch (frame.kind) {
    case Kind::census: {
      auto census = frame.as<Census>();
      error_of([&] {
        census.count = static_cast<int>(host_map().within(usable_cpus(census.binding)).objects(census.level).size());
      });
      return host_.tree.send(kCoordinator, census);
    }
    case Kind::launch: return launch(frame.as<Launch>());
    case Kind::job_done:
      jobs_.erase(frame.as<JobDone>().job);
      address_books_.erase(frame.as<JobDone>().job);
      return;
    case Kind::host_query:
    case Kind::host_addresses: {
      const auto book = address_books_.find(Decoder{frame.body}.get<JobId>());
      if (book == address_books_.end()) return;
      if (frame.kind == Kind::host_query) return book->second.on_query(frame.as<HostQuery>());
      return book->second.on_addresses(frame.as<HostAddresses>());
    }
    case Kind::signal: return signal(frame.as<Signal>());
    case Kind::output_taken: return host_.output.on_taken(frame.as<OutputTaken>());
    case Kind::input: return host_.input.on_input(frame.as<Input>());
    case Kind::reply: {
      const auto reply = frame.as<Reply>();
      return reception_.answer(reply.ticket, reply.answer);
    }
    case Kind::advertise: {
      const auto order = frame.as<Advertise>();
      return order.listen ? reception_.listen(order.socket_name) : reception_.stop_listening(order.socket_name);
    }
    default: break;
  }
  LocalJob* job = find(Decoder{frame.body}.get<JobId>());  // the other messages all start with it
  if (!job) return;
  switch (frame.kind) {
    case Kind::welcome: return job->welcome(frame.as<WelcomeRanks>().mixes_machines);
    case Kind::pmi_fence: return job->end_pmi_fence(frame.as<PmiFence>());
    case Kind::rank_lost: return job->deliver(wire::Note::kAllRanks, frame);
    default: return job->deliver(frame.as<wire::Note>().to, frame);
  }
}

void Daemon::watch(EventLoop& loop) {
  host_.input.watch(loop);
  host_.memory.watch(loop);
  for (auto& [id, job] : jobs_) job.watch(loop);
  reception_.watch(loop);
}

void Daemon::reap_children() {
  int wait_status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
    for (auto& [id, job] : jobs_) {
      if (job.on_child_exit(pid, wait_status)) break;
    }
  }
}

void Daemon::launch(Launch order) {
  const JobId id = order.job.id;
  Tree& tree = host_.tree;
  const AddressBook::Ways ways{
      tree.node(), [&tree, nodes = order.node_by_host](int host) { return tree.next_towards(nodes.at(host)); },
      [&tree](int node, const wire::Frame& frame) { tree.send(node, frame); },
      [this, id](int rank, const wire::Address& address) { find(id)->deliver(rank, wire::Frame::of(address)); }};
  AddressBook& addresses = address_books_.try_emplace(id, id, order.job.placement, ways).first->second;
  if (std::count(order.node_by_host.begin(), order.node_by_host.end(), host_.tree.node()) == 0) return;
  int neighbours = 0;
  for (const auto& other : jobs_) neighbours += other.second.running();
  jobs_.try_emplace(id, host_, std::move(order), addresses).first->second.start(neighbours);
}

void Daemon::signal(const Signal& order) {
  const bool suspends = order.number == SIGTSTP;
  for (auto& [id, job] : jobs_) {
    if (order.rank >= 0) {
      job.signal_rank(order.rank, order.number);
      continue;
    }
    // SIGTSTP would do nothing where the ranks have no terminal.
    if (order.job == Signal::kEveryJob || order.job == id) job.signal(suspends ? SIGSTOP : order.number);
  }
  host_.tree.set_suspended(suspends);
  if (suspends && host_.tree.node() == 0) raise(SIGSTOP);
}

void Daemon::on_question(int ticket, wire::Frame question) {
  if (question.kind != Kind::claim) {
    return host_.tree.send(kCoordinator, Question{{host_.tree.node(), ticket}, std::move(question)});
  }
  const auto claim = question.as<wire::Claim>();
  LocalJob* job = find(claim.job);
  const auto [answer, mailbox] = job ? job->claim(claim.rank) : std::pair{wire::Answer{.yes = true}, -1};
  reception_.answer(ticket, answer, mailbox);
}

LocalJob* Daemon::find(JobId job) {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : &found->second;
}

}  // namespace tutti::launcher
