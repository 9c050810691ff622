#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace tutti {

// The standard ABI's error classes. Values above last_code are the classes and codes that users add.
enum class ErrorClass : int {
  success = 0,
  buffer,
  count,
  type,
  tag,
  comm,
  rank,
  request,
  root,
  group,
  op,
  topology,
  dims,
  arg,
  unknown,
  truncate,
  other,
  intern,
  pending,
  in_status,
  access,
  amode,
  assertion,
  bad_file,
  base,
  conversion,
  disp,
  dup_datarep,
  file_exists,
  file_in_use,
  file,
  info_key,
  info_nokey,
  info_value,
  info,
  io,
  keyval,
  locktype,
  name,
  no_mem,
  not_same,
  no_space,
  no_such_file,
  port,
  quota,
  read_only,
  rma_attach,
  rma_conflict,
  rma_range,
  rma_shared,
  rma_sync,
  service,
  size,
  spawn,
  unsupported_datarep,
  unsupported_operation,
  win,
  rma_flavor,
  proc_aborted,
  value_too_large,
  session,
  errhandler,
  abi,
  proc_failed = 101,
  proc_failed_pending,
  revoked,
  t_cannot_init = 1001,
  t_not_accessible,
  t_not_initialized,
  t_not_supported,
  t_memory,
  t_invalid,
  t_invalid_index,
  t_invalid_item,
  t_invalid_session,
  t_invalid_handle,
  t_invalid_name,
  t_out_of_handles,
  t_out_of_sessions,
  t_cvar_set_not_now,
  t_cvar_set_never,
  t_pvar_no_write,
  t_pvar_no_startstop,
  t_pvar_no_atomic,
  last_code = 16383,
};

// Thrown by a call that fails, and caught where it entered the library, which then runs the error handler.
// An operation that fails later keeps its class in its request instead.
struct Error {
  ErrorClass kind;
  std::string detail;  // whole sentences: the values, then the way out
};

[[noreturn, gnu::cold]] void throw_error(ErrorClass kind, fmt::string_view detail, fmt::format_args values);

template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorClass kind, fmt::format_string<const Values&...> detail,
                                                 Values... values) {
  if constexpr (requires { detail.get(); }) {  // fmt 10 and later
    throw_error(kind, detail.get(), fmt::make_format_args(values...));
  } else {
    throw_error(kind, detail, fmt::make_format_args(values...));
  }
}

// Fails with "Cannot <action>: <the reason in errno>."
[[noreturn, gnu::cold]] void fail_with_errno(std::string_view action, ErrorClass kind = ErrorClass::other);

}  // namespace tutti
