#include "api/raising.hpp"

#include <atomic>
#include <mutex>

#include "api/offered_handler.hpp"
#include "base/immortal.hpp"
#include "base/report.hpp"
#include "comm/environment.hpp"
#include "comm/runtime.hpp"
#include "comm/world.hpp"
#include "object/error_codes.hpp"
#include "os/source_lines.hpp"
#include "tools/user_site.hpp"

namespace tutti::api {
namespace {

struct Recipient {
  Ref<Errhandler> handler;
  AnyHandle object;
};

std::atomic<bool> self_has_own_handler{false};
thread_local Errhandler* offered = nullptr;
std::mutex latest_mutex;
Immortal<Error> latest;

Recipient find_recipient(AnyHandle object) {
  if (Errhandler* handler = std::exchange(offered, nullptr)) return {handler, {handler->kind, 0}};
  if (object.kind == ObjectKind::file && object.index == 0) return {Annotations::of_null_file().errhandler(), object};
  if (const Annotations* annotations = Annotations::of(object)) return {annotations->errhandler(), object};
  if (comm::world_state() != comm::WorldState::running) return {&comm::initial_errhandler(), {}};
  const CommId fallback = self_has_own_handler ? CommId::mpi_comm_self : CommId::mpi_comm_world;
  return find_recipient({ObjectKind::comm, static_cast<HandleIndex>(fallback)});
}

void remember(const Error& error) {
  const bool says_more = current_call && !error.detail.empty();
  const std::lock_guard lock{latest_mutex};
  *latest = {error.kind, says_more ? fmt::format("{}: {}", current_call->name, error.detail) : ""};
}

// Such as "MPI_Recv at halo.c:88: ".
std::string describe_call() {
  if (!current_call) return {};
  const std::string line = os::source_line(tools::user_site(current_call->caller));
  return fmt::format("{}{}{}: ", current_call->name, line.empty() ? "" : " at ", line);
}

}  // namespace

ErrorClass raise(const Error& error, AnyHandle object) {
  remember(error);
  const Recipient recipient = find_recipient(object);
  ErrorClass code = error.kind;
  if (recipient.handler->callback) {
    recipient.handler->callback(recipient.object, code);
  } else if (!recipient.handler->is(ErrhandlerId::mpi_errors_return)) {
    report(describe_call() + error_headline(code), error.detail);
    comm::end_job(code == ErrorClass::success ? 1 : static_cast<int>(code));
  }
  return code;
}

OfferedHandler::OfferedHandler(Errhandler* handler, ObjectKind kind) {
  if (handler) handler->check_suits(kind);
  offered = handler;
}

// When the call fails, the offer stands until `raise` takes it.
OfferedHandler::~OfferedHandler() {
  if (std::uncaught_exceptions() == exceptions_at_start_) offered = nullptr;
}

void note_handler_set_on_self() { self_has_own_handler = true; }

std::string latest_detail(ErrorClass code) {
  const std::lock_guard lock{latest_mutex};
  return latest->kind == code ? latest->detail : "";
}

}  // namespace tutti::api
