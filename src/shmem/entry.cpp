#include "shmem/entry.hpp"

#include <exception>

#include "base/report.hpp"
#include "comm/runtime.hpp"
#include "os/source_lines.hpp"

namespace tutti::shmem {

void end_with_error() {
  std::string detail;
  try {
    throw;
  } catch (const Error& error) {
    detail = error.detail;
  } catch (const std::exception& error) {
    detail = fmt::format("The system refused a resource: {}.", error.what());
  }
  report(fmt::format("{} at {} failed", current_call->name, os::source_line(current_call->caller)), detail);
  comm::end_job(1);
}

}  // namespace tutti::shmem
