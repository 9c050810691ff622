#include "os/thread.hpp"

#include <link.h>
#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <list>
#include <mutex>

#include "base/error.hpp"
#include "base/immortal.hpp"
#include "os/futex.hpp"

namespace tutti::os {
namespace {

struct Thread {
  const char* name;
  std::function<void()> body;
  std::function<void()> wake;
  pthread_t id{};
};

std::mutex threads_mutex;
Immortal<std::list<Thread>> unjoined;
std::atomic<int> running{0};
std::atomic<std::uint32_t> ending{0};

void* run(void* argument) {
  const Thread& thread = *static_cast<Thread*>(argument);
  pthread_setname_np(pthread_self(), thread.name);
  thread.body();
  --running;
  return nullptr;
}

// The program's thread-local data is taken out of each thread's stack, and could leave nothing of it.
std::size_t stack_size() {
  std::size_t size = 8 << 20;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* sum) {
    for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
      if (segment.p_type == PT_TLS) *static_cast<std::size_t*>(sum) += segment.p_memsz;
    }
    return 0;
  };
  dl_iterate_phdr(add, &size);
  return size;
}

}  // namespace

void start_thread(const char* name, std::function<void()> body, std::function<void()> wake) {
  sigset_t all;
  sigfillset(&all);
  // A blocked fault would kill the process, though the program may have a handler that mends it.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size());

  const std::lock_guard hold{threads_mutex};
  unjoined->remove_if([](const Thread& old) { return pthread_tryjoin_np(old.id, nullptr) == 0; });
  Thread& thread = unjoined->emplace_back(Thread{name, std::move(body), std::move(wake)});
  ++running;
  sigset_t own;
  pthread_sigmask(SIG_SETMASK, &all, &own);  // for the new thread to inherit
  const int error = pthread_create(&thread.id, &attributes, run, &thread);
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  pthread_attr_destroy(&attributes);
  if (error == 0) return;
  --running;
  unjoined->pop_back();
  errno = error;
  fail_with_errno("start a thread");
}

bool threads_must_end() { return ending != 0; }

bool nap(Nanoseconds period) {
  futex_wait(ending, 0, period);
  return !threads_must_end();
}

void end_threads() {
  ending = 1;
  futex_wake_all(ending);
  // One thread may yet start another.
  for (std::unique_lock hold{threads_mutex}; !unjoined->empty(); hold.lock()) {
    const std::list<Thread> threads = std::exchange(*unjoined, {});
    hold.unlock();
    for (const Thread& thread : threads) {
      if (thread.wake) thread.wake();
      pthread_join(thread.id, nullptr);
    }
  }
  ending = 0;
}

int own_thread_count() { return running; }

}  // namespace tutti::os
