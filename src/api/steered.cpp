#include "api/steered.hpp"

#include <algorithm>

#include "engine/wait.hpp"
#include "p2p/inspect.hpp"
#include "p2p/transfer.hpp"

namespace tutti::api::steered {
namespace {

namespace replay = tools::replay;
using replay::Choice;

// A test may say "not yet" of what has finished, but not once the program could have been told otherwise.
std::atomic<bool> has_looked{false};

// The others, such as those for MPI_PROC_NULL, end with no help from another rank, and programs know it.
bool may_take_long(const Request* request) {
  return is_active(request) && request->is_transfer &&
         !(request->is_done() && (request->status.cancelled || request->status.source == kProcNull));
}

bool holds_back(Requests requests, Form form) {
  if (form == Form::looks) has_looked = true;
  return form == Form::tests && !has_looked && std::ranges::any_of(requests, may_take_long) && replay::shaken(2) != 0;
}

std::vector<int> list_finished(Requests requests) {
  std::vector<int> finished;
  for (int index = 0; index < std::ssize(requests); ++index) {
    if (is_active(requests[index]) && requests[index]->is_done()) finished.push_back(index);
  }
  return finished;
}

// Nothing unless this is a replay.
std::optional<std::vector<int>> replay_picks(Requests requests, Form form, bool several) {
  const int count = static_cast<int>(requests.size());
  std::vector<int> picks;
  while (several || picks.empty()) {
    const std::optional<int> index = replay::replayed(Choice::index, count, count);
    if (!index && picks.empty()) return std::nullopt;
    if (index.value_or(-1) < 0) break;
    if (!is_active(requests[*index]) || std::ranges::count(picks, *index) != 0)
      replay::depart("The request that the record picks is not active.");
    engine::wait(*requests[picks.emplace_back(*index)]);
  }
  if (picks.empty() && form == Form::waits) replay::depart("This call waits, but the recorded one only tested.");
  if (picks.empty()) engine::progress_politely({.requests = requests, .any = true});
  return picks;
}

}  // namespace

bool test(const std::function<bool()>& holds, Requests requests, Form form) {
  engine::flush_held_frames();
  if (std::ranges::none_of(requests, is_active) && !requests.empty()) return true;
  const int count = static_cast<int>(requests.size());
  const std::optional<int> recorded = replay::replayed(Choice::flag, count, 2);
  if (recorded == 1) {
    engine::wait_until(holds, {.requests = requests});
    return true;
  }
  engine::progress_politely({.requests = requests});
  const bool flag = !recorded && !holds_back(requests, form) && holds();
  replay::record(Choice::flag, count, flag ? 1 : 0);
  return flag;
}

std::vector<int> pick(Requests requests, Form form, bool several) {
  engine::flush_held_frames();
  if (std::ranges::none_of(requests, is_active)) return {};
  if (auto picks = replay_picks(requests, form, several)) return *picks;
  const engine::Awaited awaited{.requests = requests, .any = true};
  if (form == Form::waits) {
    replay::linger();
    engine::wait_until([&] { return !list_finished(requests).empty(); }, awaited);
  } else {
    engine::progress_politely(awaited);
  }
  std::vector<int> picks = list_finished(requests);
  const int sure = picks.empty() ? -1 : picks[replay::shaken(picks.size())];
  std::erase_if(picks, [&](int index) {
    if (index == sure) return holds_back(requests.subspan(index, 1), form);
    return !several || holds_back(requests.subspan(index, 1), form == Form::waits ? Form::tests : form);
  });
  const int count = static_cast<int>(requests.size());
  for (const int index : picks) replay::record(Choice::index, count, index);
  if (several || picks.empty()) replay::record(Choice::index, count, -1);
  return picks;
}

std::optional<Status> probe(const p2p::Route& from, Message** claimed, Form form) {
  if (from.rank == kProcNull || (form == Form::waits && from.rank != kAnySource)) return p2p::probe(from, claimed);
  const engine::Awaited awaited{.need = {Need::Kind::message, &from.comm, from.rank, from.tag}};
  if (const std::optional<int> source = replay::replayed(Choice::probe, from.tag, from.comm.peers->size())) {
    if (*source < 0 ? form == Form::waits : from.rank != kAnySource && from.rank != *source)
      replay::depart("The recorded probe was of another kind, or for another rank.");
    if (*source >= 0) return p2p::probe({from.comm, *source, from.tag}, claimed);
    engine::progress_politely(awaited);
    return std::nullopt;
  }
  form == Form::waits ? replay::linger() : static_cast<void>(engine::progress_politely(awaited));
  engine::Lane& lane = engine::lane_of(from.comm.context);
  std::unique_lock hold{lane};
  const std::vector<int> senders = p2p::list_senders(lane, p2p::Key::of(from.context(), from.rank, from.tag));
  hold.unlock();
  std::optional<Status> found =
      senders.empty() ? std::nullopt
                      : p2p::peek({from.comm, senders[replay::shaken(senders.size())], from.tag}, claimed);
  if (!found) found = form == Form::waits ? p2p::probe(from, claimed) : p2p::peek(from, claimed);
  replay::record(Choice::probe, from.tag, found ? found->source : -1);
  return found;
}

void cancel(Request& request) {
  if (!request.is_transfer || static_cast<const p2p::Transfer&>(request).is_send) return request.cancel();
  const std::optional<int> recorded = replay::replayed(Choice::cancel, 0, 2);
  if (recorded == 0) return;
  request.cancel();
  const bool is_cancelled = request.is_done() && request.status.cancelled;
  if (recorded && !is_cancelled)
    replay::depart("The recorded receive was cancelled, but this one has had its message already.");
  replay::record(Choice::cancel, 0, is_cancelled ? 1 : 0);
}

}  // namespace tutti::api::steered
