#pragma once
// The one place where tools attach. It costs a load and a branch while nobody looks.

#include "base/call.hpp"
#include "datatype/buffer.hpp"
#include "engine/reasons.hpp"
#include "os/clock.hpp"

namespace tutti {
class Request;
}

namespace tutti::engine {

struct Awaited;

enum class Stage { posted, unexpected, matched, transfer_begun, complete };

// A step in the life of a matched message.
struct Event {
  Stage stage;
  bool is_send;
  Context context;
  int rank;
  int tag;
  Count bytes;
  PeerId peer;  // unless `rank` is kAnySource
  Buffer buffer;
  const Request* request;  // null for a message that has no receive
  const void* message;     // names such a message
};

class Observer {
 public:
  // With kCallsAreWatched. The call that asks for that, such as MPI_Init, returns without having entered.
  virtual void on_entry(Call& call) = 0;
  virtual void on_return(Call& call) = 0;
  // With kTransfersAreWatched: on any thread, under a lane's lock.
  virtual void on_transfer(const Event& event) = 0;
  // On the waiting thread, under no lock: a wait has slept for kStallPeriod with nothing happening, and again every
  // period; and such a wait is over.
  virtual void on_stall(const Awaited& awaited, os::Nanoseconds idle_since) = 0;
  virtual void on_stall_end() = 0;
  // The same for a thread that has only tested in vain, `tests` times since the last such call. No end is announced.
  virtual void on_polling(const Awaited& awaited, std::uint32_t tests) = 0;

  // With kChoicesAreSteered, under a lane's lock, for the program's own messages: whether this standard send waits for
  // its receive; and the source, or still kAnySource, that this wildcard receive takes, given those with a message
  // here.
  virtual bool withholds_buffering() = 0;
  virtual int choose_source(const Request& receive, int tag, std::span<const int> senders) = 0;

  // This process is about to end the job early.
  virtual void on_abort() = 0;
  // On the watcher thread, under no lock: a note has come from the launcher.
  virtual void on_note(Bytes note) = 0;

 protected:
  ~Observer() = default;
};

inline constinit std::atomic<Observer*> observer{nullptr};
// The tools' reasons, which every lane's word repeats.
inline constinit std::atomic<std::uint32_t> observer_interests{0};

inline bool is_observed(Reason interest) {
  return (observer_interests.load(std::memory_order_acquire) & interest) != 0;
}

// Replaces the interests given before. One thread at a time may call it.
inline void attach(Observer& tools, std::uint32_t interests) {
  observer = &tools;
  set_reasons_everywhere(observer_interests.exchange(interests) & ~interests, false);
  set_reasons_everywhere(interests, true);
}

// What an entry point opens.
struct ObservedCall : Call {
  [[gnu::always_inline]] ObservedCall(const char* function, const void* return_address)
      : Call{function, return_address} {
    if (is_observed(kCallsAreWatched)) [[unlikely]]
      observer.load()->on_entry(*this);
  }
  ObservedCall(const ObservedCall&) = delete;
  [[gnu::always_inline]] ~ObservedCall() {
    if (is_observed(kCallsAreWatched)) [[unlikely]]
      observer.load()->on_return(*this);
  }
};

}  // namespace tutti::engine
