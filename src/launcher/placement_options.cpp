#include "launcher/placement_options.hpp"

#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tutti::launcher {
namespace {

using os::HardwareLevel;

constexpr std::string_view kLevels = "hwthread, core, l1cache, l2cache, l3cache, numa or socket";

void bind_to_level(HardwareLevel level, Binding& binding) {
  binding.mode = Binding::Mode::to_level;
  binding.level = level;
}

// Modifiers that only permit what is always permitted here.
bool is_harmless(std::string_view modifier) {
  return modifier == "oversubscribe" || modifier == "nooversubscribe" || modifier == "overload-allowed" ||
         modifier == "if-supported" || modifier == "span" || modifier == "hwtcpus" || modifier == "corecpus";
}

void apply_map_target(std::string_view target, int per_object, Options& options) {
  if (target == "node") {
    if (per_object > 0) options.mapping.per_host = per_object;
    options.mapping.by_host = per_object == 0;
    return;
  }
  if (target == "slot") return;
  const auto level = os::parse_hardware_level(target);
  if (!level) fail(ErrorClass::arg, "Cannot map by '{}'. Give slot, node, {}.", target, kLevels);
  bind_to_level(*level, options.binding);
  if (per_object > 0) {
    options.mapping.per_host = per_object * static_cast<int>(usable_objects(*level, os::allowed_cpus()).size());
    options.binding.run = per_object;
  }
  if (*level < HardwareLevel::core || per_object > 1) options.binding.spread_over = *level;
}

void apply_map_by(const std::string& text, Options& options) {
  const std::vector<std::string_view> all = split(text, ":,");
  std::span<const std::string_view> words = all;
  int per_object = 0;
  if (words.size() >= 3 && words.front() == "ppr") {
    per_object = parse_count(words[1], "ppr", 1, 1 << 16);
    words = words.subspan(2);
  }
  if (!words.empty() && !text.starts_with(':')) {
    apply_map_target(words.front(), per_object, options);
    words = words.subspan(1);
  }
  for (const std::string_view modifier : words) {
    if (modifier.starts_with("pe=")) {
      bind_to_level(HardwareLevel::core, options.binding);
      options.binding.width = parse_count(modifier.substr(3), "PE");
    } else if (!is_harmless(modifier)) {
      fail(ErrorClass::arg, "--map-by has no modifier '{}'. Give PE=N.", modifier);
    }
  }
}

void apply_bind_to(const std::string& text, Binding& binding) {
  const std::vector<std::string_view> words = split(text, ":,");
  if (words.empty()) return;
  if (words.front() == "none") {
    binding.mode = Binding::Mode::none;
    return;
  }
  const auto level = os::parse_hardware_level(words.front());
  if (!level) fail(ErrorClass::arg, "Cannot bind to '{}'. Give none, {}.", words.front(), kLevels);
  bind_to_level(*level, binding);
  if (*level < HardwareLevel::core) binding.width = 1;  // PE=N counts cores, not sockets
  for (const std::string_view modifier : std::span{words}.subspan(1)) {
    if (!is_harmless(modifier)) binding.width = parse_count(modifier, "--bind-to's count");
  }
}

}  // namespace

int parse_count(std::string_view text, std::string_view option, int least, int most) {
  const auto value = parse_integer(text);
  if (!value || *value < least || *value > most) {
    fail(ErrorClass::arg, "{} takes a whole number from {} to {}, not '{}'.", option, least, most, text);
  }
  return static_cast<int>(*value);
}

void apply_placement(std::string_view bind_to, std::string_view map_by, Options& options) {
  apply_map_by(lower_case(trim(map_by)), options);
  apply_bind_to(lower_case(trim(bind_to)), options.binding);
}

}  // namespace tutti::launcher
