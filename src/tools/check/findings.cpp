#include "tools/check/findings.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "comm/runtime.hpp"

namespace tutti::tools::check {
namespace {

void say_once(std::string_view grade, const Origin& origin, const Origin& other, std::string_view headline,
              std::string_view detail) {
  static std::mutex mutex;
  static Immortal<std::set<std::tuple<Origin, Origin, std::string>>> said;
  const std::lock_guard hold{mutex};
  if (!said->emplace(origin, other, headline).second) return;
  report(fmt::format("{}: {}: {}", origin.describe(), grade, headline), detail);
}

// glibc lets a handler call exit: it runs the handlers that are left, which flush Fortran's files among others.
void replace_success(int status, void* /*unused*/) {
  if (status == 0 && !comm::is_forked_copy()) std::exit(1);
}

}  // namespace

Origin Origin::of(CallSite site) {
  static std::mutex mutex;
  static Immortal<std::map<const void*, os::CodePlace>> places;
  const std::lock_guard hold{mutex};
  const auto [entry, is_new] = places->try_emplace(site.caller);
  if (is_new) entry->second = os::place_of_call(site.caller);
  return {site.name, entry->second};
}

std::string Origin::describe() const { return fmt::format("{} at {}", call, os::source_line(place)); }

CallSite current_site() { return {current_call->name, current_call->caller}; }

void report_error(const Origin& origin, const Origin& other, std::string_view headline, std::string_view detail) {
  fail_at_exit();
  say_once("error", origin, other, headline, detail);
}

void report_warning(const Origin& origin, const Origin& other, std::string_view headline, std::string_view detail) {
  say_once("warning", origin, other, headline, detail);
}

void fail_at_exit() { [[maybe_unused]] static const int once = on_exit(replace_success, nullptr); }

}  // namespace tutti::tools::check
