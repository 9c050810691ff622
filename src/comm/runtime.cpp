#include "comm/runtime.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "base/settings.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/bonds.hpp"
#include "comm/create.hpp"
#include "comm/environment.hpp"
#include "engine/engine.hpp"
#include "engine/observer.hpp"
#include "engine/paths.hpp"
#include "engine/peers.hpp"
#include "os/thread.hpp"
#include "p2p/buffered.hpp"

namespace tutti::comm {
namespace {

std::mutex users_mutex;
std::atomic<int> users{0};
std::atomic<ThreadLevel> highest_level{ThreadLevel::single};
pid_t starter = 0;
bool has_threads = false;

void end_threads_if_unused(void* /*key's value*/ = nullptr) {
  const std::lock_guard lock{users_mutex};
  if (users == 0 && !is_forked_copy() && std::exchange(has_threads, false)) os::end_threads();
}

void end_threads_with_this_one() {
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, end_threads_if_unused) == 0;
  if (has_key) pthread_setspecific(key, &key);
}

}  // namespace

void enter(ThreadLevel level) {
  const std::lock_guard lock{users_mutex};
  highest_level = std::max(highest_level.load(), level);
  if (starter == 0) parse_errhandler(setting("TUTTI_INITIAL_ERRHANDLER").text());
  if (!has_threads) engine::start();
  has_threads = true;
  if (starter == 0) starter = getpid();
  if (users++ == 0) bootstrap::client().set_in_use(true);
}

void leave(Leaver leaver) {
  std::unique_lock lock{users_mutex};
  if (--users > 0 || is_forked_copy()) return;
  detach_any_buffer(p2p::process_buffer());
  take_leave();
  engine::drain();
  engine::report_paths_if_asked();
  bootstrap::client().set_in_use(false);
  lock.unlock();
  // A peer that is in its next session already would take our silence on the network for death.
  leaver == Leaver::session&& engine::uses_network() ? end_threads_with_this_one() : end_threads_if_unused();
}

bool is_active() { return users > 0; }

bool is_forked_copy() { return starter != 0 && starter != getpid(); }

ThreadLevel highest_thread_level() { return highest_level.load(std::memory_order_relaxed); }

Ref<Group> make_world_group() { return make_ref<Group>(PeerId{0}, 1, bootstrap::job().size); }

Ref<Group> make_self_group() { return make_ref<Group>(engine::self(), 1, 1); }

Ref<Comm> private_world() {
  // Kept, because a context's collectives are numbered from its first use.
  static Immortal<Ref<Comm>> world{assemble(kPrivateWorldContext, make_world_group(), {}, nullptr)};
  return *world;
}

void detach_any_buffer(std::unique_ptr<Extension>& slot) {
  if (slot) p2p::detach_buffer(slot);
}

void end_job(int code) {
  // An exit status has eight bits, and a failure must not wrap round to success.
  const int status = code != 0 && code % 256 == 0 ? 1 : code & 255;
  if (is_forked_copy()) _exit(status);
  if (engine::Observer* tools = engine::observer) tools->on_abort();
  bootstrap::abort_job(status);
}

void abort_job(int code) {
  report(fmt::format("aborted the job with code {}", code));
  end_job(code);
}

}  // namespace tutti::comm
