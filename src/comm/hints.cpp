#include "comm/hints.hpp"

#include <array>
#include <mutex>

#include "comm/environment.hpp"
#include "object/comm_details.hpp"

namespace tutti::comm {
namespace {

constexpr std::array<std::string_view, 5> kAssertions = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                                         "mpi_assert_exact_length", "mpi_assert_allow_overtaking",
                                                         "mpi_assert_strict_persistent_collective_ordering"};
std::mutex hints_mutex;

}  // namespace

void apply_hints(Comm& comm, const Hints& given) {
  if (given.entries().empty() && !session_of(comm)) return;
  const std::lock_guard lock{hints_mutex};
  Hints& kept = comm.details->hints;
  for (const std::string_view key : kAssertions) {
    if (const std::optional<bool> holds = given.flag(key)) kept.set(key, *holds ? "true" : "false");
  }
  note_asserted_kinds(comm, given, kept);
}

void note_asserted_kinds(Comm& comm, const Hints& given, Hints& kept) {
  std::optional<std::string> kinds = given.get(kAssertedKindsKey);
  if (const Session* session = session_of(comm); session && !kinds && !kept.get(kAssertedKindsKey))
    kinds = session->asserted_kinds;
  if (!kinds || !supports_memory_kinds(*kinds)) return;
  kept.set(kAssertedKindsKey, *kinds);
  comm.has_only_host_buffers = kinds->find("cuda") == std::string::npos && kinds->find("rocm") == std::string::npos;
}

Hints hints_in_use(const Comm& comm) {
  Hints hints;
  for (const std::string_view key : kAssertions) hints.set(key, "false");
  const Session* session = session_of(comm);
  hints.set(kMemoryKindsKey, session ? session->memory_kinds : memory_kinds());
  const std::lock_guard lock{hints_mutex};
  for (const auto& [key, value] : comm.details->hints.entries()) hints.set(key, value);
  return hints;
}

}  // namespace tutti::comm
