#include "tools/check/leaks.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/immortal.hpp"
#include "tools/check/findings.hpp"

namespace tutti::tools::check {
namespace {

struct Birth {
  CallSite site;
  std::string_view noun;
};

std::mutex births_mutex;
Immortal<std::unordered_map<const void*, std::vector<Birth>>> births;

}  // namespace

void note_made(const void* object, std::string_view noun) {
  if (!is_checking) return;
  const std::lock_guard hold{births_mutex};
  (*births)[object].push_back({current_site(), noun});
}

void note_freed(const void* object) {
  const std::lock_guard hold{births_mutex};
  const auto found = births->find(object);
  if (found == births->end()) return;
  found->second.pop_back();
  if (found->second.empty()) births->erase(found);
}

void report_leaks() {
  const std::lock_guard hold{births_mutex};
  std::map<std::pair<Origin, std::string_view>, Count> leaks;
  for (const auto& entry : *births) {
    for (const Birth& birth : entry.second) ++leaks[{Origin::of(birth.site), birth.noun}];
  }
  for (const auto& [source, count] : leaks) {
    const auto& [origin, noun] = source;
    report_warning(origin, {},
                   fmt::format("{} {}{} made here {} never {}", count, noun, count == 1 ? "" : "s",
                               count == 1 ? "was" : "were", noun == "request" ? "completed or freed" : "freed"),
                   {});
  }
}

}  // namespace tutti::tools::check
