// What a program can learn about how it was started, and the hints that say so.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "object/info.hpp"
#include "object/session.hpp"

namespace tutti::comm {

inline constexpr std::string_view kMemoryKindsKey = "mpi_memory_alloc_kinds";
inline constexpr std::string_view kAssertedKindsKey = "mpi_assert_memory_alloc_kinds";
inline constexpr std::string_view kMemoryKinds = "mpi,system,cuda,rocm";
inline constexpr std::string_view kInitialErrhandlerKey = "mpi_initial_errhandler";

// What MPI_INFO_ENV holds. It is the same before, during and after MPI_Init and MPI_Finalize.
Hints environment_hints();

// Such as "MPI_THREAD_MULTIPLE".
std::string_view name_of(ThreadLevel level);
std::optional<ThreadLevel> parse_thread_level(std::string_view name);

// Such as "mpi_errors_return", in any letter case. Fails with ErrorClass::info_value on anything else.
ErrhandlerId parse_errhandler(std::string_view name);
// The one that the launch asked for. A bad name is an error when the library starts, and here means the default.
Errhandler& initial_errhandler();

// The kinds of memory that Tutti supports, then the narrower ones among `requested` that these cover.
// With no request, the launch's counts.
std::string memory_kinds(const std::optional<std::string>& requested = {});
// Whether a list of kinds names only supported ones.
bool supports_memory_kinds(std::string_view kinds);

}  // namespace tutti::comm
