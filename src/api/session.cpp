#include "api/session.hpp"

#include "comm/environment.hpp"
#include "comm/process_sets.hpp"
#include "comm/runtime.hpp"
#include "engine/abandoned.hpp"
#include "object/session.hpp"
#include "tools/tools.hpp"

namespace tutti::api {
namespace {

// A session that asks for no level may be used from any thread, since the library around it cannot know.
ThreadLevel requested_level(const Hints& hints) {
  const std::optional<std::string> name = hints.get("thread_level");
  if (!name) return ThreadLevel::multiple;
  if (const std::optional<ThreadLevel> level = comm::parse_thread_level(*name)) return *level;
  fail(ErrorClass::info_value, "\"{}\" is no thread_level. Pass a name such as MPI_THREAD_MULTIPLE.", *name);
}

Ref<Group> process_set(std::string_view name) {
  if (Ref<Group> group = comm::find_process_set(name)) return group;
  fail(ErrorClass::arg, "There is no process set \"{}\". MPI_Session_get_nth_pset lists them.", name);
}

}  // namespace

void session_init(Info* info, Errhandler* errhandler, Session*& session) {
  const Hints hints = hints_of(info);
  const ThreadLevel level = requested_level(hints);
  tools::start();
  comm::enter(level);
  session = new Session{level, comm::memory_kinds(hints.get(comm::kMemoryKindsKey))};
  if (auto kinds = hints.get(comm::kAssertedKindsKey); kinds && comm::supports_memory_kinds(*kinds))
    session->asserted_kinds = kinds;
  if (errhandler) session->annotations.set_errhandler(errhandler);
}

void session_finalize(Session*& session) {
  comm::detach_any_buffer(session->send_buffer);
  engine::finish_abandoned_transfers([session](const Comm& comm) { return session_of(comm) == session; });
  comm::leave(comm::Leaver::session);
  std::exchange(session, nullptr)->free_handle();
}

void session_get_info(Session& session, Info*& info_used) {
  Hints hints;
  hints.set("thread_level", std::string{comm::name_of(session.thread_level)});
  hints.set(comm::kMemoryKindsKey, session.memory_kinds);
  if (session.asserted_kinds) hints.set(comm::kAssertedKindsKey, *session.asserted_kinds);
  info_used = new Info{std::move(hints)};
}

void session_get_num_psets(Session&, Info*, int& npset_names) { npset_names = comm::kProcessSets.size(); }

void session_get_nth_pset(Session&, Info*, int n, std::string& pset_name) {
  if (n < 0 || n >= std::ssize(comm::kProcessSets)) {
    fail(ErrorClass::arg, "There is no process set number {}. The session has {}.", n, comm::kProcessSets.size());
  }
  pset_name = comm::kProcessSets[n];
}

void session_get_pset_info(Session&, std::string_view pset_name, Info*& info) {
  info = new Info{Hints{{"mpi_size", std::to_string(process_set(pset_name)->size())}}};
}

void group_from_session_pset(Session& session, std::string_view pset_name, Group*& newgroup) {
  newgroup = process_set(pset_name).leak();
  newgroup->session = session.index();
}

}  // namespace tutti::api
