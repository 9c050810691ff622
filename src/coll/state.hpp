// What the collectives keep for a communicator, from its first one on.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "base/call.hpp"
#include "coll/ladder.hpp"
#include "coll/placement.hpp"
#include "coll/signature.hpp"

namespace tutti::coll {

// Numbers a communicator's collectives and keeps the latest. MPI has the program order those calls, so there is one
// writer at a time; the fields are atomic for the tools, which read from any thread.
class History {
 public:
  void add(const Signature& signature) {
    const std::uint64_t sequence = count_.load(std::memory_order_relaxed);
    Entry& entry = entries_[sequence % entries_.size()];
    entry.signature.store(signature, std::memory_order_relaxed);
    entry.function.store(current_call ? current_call->name : nullptr, std::memory_order_relaxed);
    count_.store(sequence + 1, std::memory_order_release);
  }

  std::vector<RecordedCall> recent() const;
  std::uint64_t count() const { return count_.load(std::memory_order_relaxed); }

 private:
  struct Entry {
    std::atomic<Signature> signature;
    std::atomic<const char*> function;
  };

  std::atomic<std::uint64_t> count_{};
  std::array<Entry, 8> entries_{};
};

// A communicator's calls of one form. Each form is numbered apart: a persistent call can outlive any number of others,
// whose tags wrap round, and MPICH lets ranks disagree on whether a nonblocking call comes before a blocking one.
struct Series {
  std::uint64_t calls = 0;
  std::atomic<std::uint64_t> calls_ended{};  // not counted for blocking ones
};

struct State final : Extension {
  explicit State(std::shared_ptr<const Placement> where) : placement{*where}, placement_owner_{std::move(where)} {}

  static State& of(Comm& comm) {
    if (!comm.collectives) [[unlikely]]
      add_to(comm);
    return static_cast<State&>(*comm.collectives);
  }

  Series& series_of(Form form) {
    if (form == Form::nonblocking) return nonblocking;
    return form == Form::persistent ? persistent : blocking;
  }

  History history;
  const Placement& placement;  // of the own group
  Series blocking;
  Series nonblocking;
  Series persistent;
  std::shared_ptr<const Neighbourhood> neighbourhood;
  std::uint64_t calls_without_neighbourhood = 0;  // the first of each series

 private:
  static void add_to(Comm& comm);

  std::shared_ptr<const Placement> placement_owner_;
};

}  // namespace tutti::coll
