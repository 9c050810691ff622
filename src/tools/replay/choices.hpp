#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/observer.hpp"
#include "object/comm.hpp"
#include "tools/replay/journal.hpp"

namespace tutti::tools::replay {

// What MPI leaves to chance: --shake picks it at random, --record notes it, and --replay picks it as noted.

void start();
// Once the program can make no more choices.
void finish();

inline bool is_steering() { return engine::is_observed(engine::kChoicesAreSteered); }

// In a replay, what the record has next. If that is another choice, or a value outside -1 to `end` - 1, the job ends.
std::optional<int> replayed(Choice choice, int detail, int end);
void record(Choice choice, int detail, int value);
[[noreturn]] void depart(std::string_view how);

// Below `bound`, and always 0 unless the job is shaken.
std::size_t shaken(std::size_t bound);
// In a shaken job, gives more messages time to arrive. Hold no lock.
void linger();

// These two follow from the seed, so a record need not hold them. All ranks get one answer from the second.
bool withholds_buffering();
bool synchronizes(const Comm& comm);
void forget(const Comm& comm);

int choose_source(const Request& receive, int tag, std::span<const int> senders);

// A line for a deadlock's report, or nothing.
std::string describe_steering();

}  // namespace tutti::tools::replay
