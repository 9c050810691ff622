#include "tools/check/check.hpp"

#include "base/immortal.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "engine/lane.hpp"
#include "engine/wait.hpp"
#include "object/session.hpp"
#include "p2p/p2p.hpp"
#include "tools/check/claims.hpp"
#include "tools/check/collectives.hpp"
#include "tools/check/leaks.hpp"
#include "tools/check/marks.hpp"
#include "tools/check/operations.hpp"
#include "tools/check/races.hpp"

namespace tutti::tools::check {
namespace {

// A send that nobody receives is only worth a warning, but would hang now that no send is buffered.
class Sweeper final : public engine::Task {
 public:
  Step advance() override {
    if (is_dismissed) return Step::finished;
    bool swept = false;
    for (const p2p::QueuedMessage& message : p2p::unexpected_messages(SIZE_MAX)) {
      if (message.context.traffic() != Context::Traffic::user) continue;
      p2p::discard_messages(message.context);
      swept = true;
    }
    return swept ? Step::progressed : Step::idle;
  }

  std::atomic<bool> is_dismissed{false};
};
Immortal<Sweeper> sweeper;

}  // namespace

void start() {
  is_checking = setting("TUTTI_CHECK").flag();
  if (!start_marking() && !is_checking) return;
  if (is_checking) {
    start_observing(engine::kSendsAreSynchronous);
    listen_for_claims();
    listen_for_collectives();
    listen_for_completions();
  }
  is_following_buffers = true;
  set_watch(Watcher::check, {end_operation, follow_transfer, begin_call});
  start_observing(engine::kArgumentsAreInspected);
}

void stop_receiving() {
  if (is_checking && !has_open_session()) engine::lane(0).tasks.add(*sweeper);
}

void finish(Comm& everyone) {
  engine::drain();
  coll::barrier(everyone);
  while (engine::progress()) {
  }
  sweeper->is_dismissed = true;
  if (has_open_session()) return;
  if (!bootstrap::job().survives_faults) report_unmet_collectives();
  report_unreceived_messages();
  report_leaks();
}

}  // namespace tutti::tools::check
