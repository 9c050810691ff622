#include "engine/abandoned.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <vector>

#include "base/immortal.hpp"
#include "engine/lane.hpp"
#include "engine/wait.hpp"

namespace tutti::engine {
namespace {

// Disposes of abandoned requests as they end, at a cost to each poll that does not grow with their number.
class Orphanage final : public Task {
 public:
  void add(Request& request) {
    std::unique_lock hold{mutex_};
    requests_.push_back(&request);
    if (std::exchange(is_a_task_, true)) return;
    hold.unlock();
    lane(0).tasks.add(*this);
  }

  // They mostly end in order. The cursor finds the others in time.
  Step advance() override {
    std::list<Request*> ended;
    std::unique_lock hold{mutex_};
    take_run(requests_.begin(), ended);
    take_run(cursor_ == requests_.end() ? requests_.begin() : cursor_, ended);
    if (cursor_ != requests_.end()) ++cursor_;
    const bool is_empty = requests_.empty();
    is_a_task_ = !is_empty;
    hold.unlock();
    for (Request* request : ended) request->dispose();
    return is_empty ? Step::finished : ended.empty() ? Step::idle : Step::progressed;
  }

  bool has_unfinished(const std::function<bool(const Request&)>& is_chosen) {
    const std::lock_guard hold{mutex_};
    return std::ranges::any_of(requests_, [&](const Request* one) { return !one->is_done() && is_chosen(*one); });
  }

 private:
  void take_run(std::list<Request*>::iterator next, std::list<Request*>& ended) {
    bool has_cursor = cursor_ == requests_.end();
    for (; next != requests_.end() && (*next)->is_done(); ended.splice(ended.end(), requests_, next++))
      has_cursor |= next == cursor_;
    if (has_cursor) cursor_ = next;
  }

  std::mutex mutex_;
  std::list<Request*> requests_;
  std::list<Request*>::iterator cursor_ = requests_.end();
  bool is_a_task_ = false;
};
Immortal<Orphanage> orphanage;

bool awaits_message(const Request& request) {
  std::vector<Need> needs;
  request.list_needs(needs);
  return std::ranges::any_of(needs, [](const Need& need) { return need.kind == Need::Kind::message; });
}

}  // namespace

void keep_until_done(Request& request) { orphanage->add(request); }

void finish_abandoned(const std::function<bool(const Request&)>& is_chosen) {
  wait_until([&] { return !orphanage->has_unfinished(is_chosen); }, {});
}

void finish_abandoned_transfers(const std::function<bool(const Comm&)>& is_chosen) {
  finish_abandoned([&](const Request& one) { return one.comm && is_chosen(*one.comm) && !awaits_message(one); });
}

}  // namespace tutti::engine
