#include "launcher/options/placement_options.hpp"

#include <linux/mempolicy.h>

#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/options/peer_settings.hpp"
#include "launcher/options/rank_files.hpp"

namespace tutti::launcher {
namespace {

using host::Level;

constexpr std::string_view kLevels = "hwthread, core, l1cache, l2cache, l3cache, numa or socket";

void bind_to_level(Level level, Binding& binding) {
  binding.mode = Binding::Mode::to_level;
  binding.level = level;
}

// Modifiers that only permit what is always permitted here.
bool is_harmless(std::string_view modifier) {
  return modifier == "oversubscribe" || modifier == "overload-allowed" || modifier == "if-supported" ||
         modifier == "corecpus";
}

// Hydra's list, such as 0+2,1+3, or one of ranges that give a rank each.
std::vector<std::string> listed_places(std::string_view list, bool expands_ranges) {
  std::vector<std::string> places;
  for (const std::string_view item : split(list, ",")) {
    std::string place{item};
    std::ranges::replace(place, '+', ',');
    const os::CpuList cpus = os::parse_cpu_list(place);
    if (cpus.empty()) fail(ErrorClass::arg, "'{}' is no list of CPUs such as 0,2,4+5.", printable(list));
    if (!expands_ranges) places.push_back(place);
    for (const int cpu : expands_ranges ? cpus : os::CpuList{}) places.push_back(std::to_string(cpu));
  }
  if (places.empty()) fail(ErrorClass::arg, "The list of CPUs is empty. Give one such as 0,2,4+5.");
  return places;
}

void bind_as_listed(std::vector<std::string> places, bool are_slots, Binding& binding) {
  binding.mode = Binding::Mode::listed;
  binding.places = std::move(places);
  binding.places_are_slots = are_slots;
}

void apply_map_target(std::string_view target, int per_object, Options& options) {
  if (target == "node") {
    if (per_object > 0) options.mapping.per_host = per_object;
    options.mapping.by_host = per_object == 0;
    return;
  }
  options.mapping.follows_hostfile = target == "seq";
  if (target == "slot" || target == "seq" || target == "rankfile") return;
  const auto level = host::parse_level(target);
  if (!level) fail(ErrorClass::arg, "Cannot map by '{}'. Give slot, node, {}.", target, kLevels);
  bind_to_level(*level, options.binding);
  if (per_object > 0) {
    options.mapping.per_object = per_object;
    options.mapping.counted = *level;
    options.binding.run = per_object;
  }
  if (*level < Level::core || per_object > 1) options.binding.spread_over = *level;
}

void apply_map_by(PlacementWords& placement, Options& options) {
  const std::string text = lower_case(trim(placement.map_by));
  std::vector<std::string_view> all = split(text, ":");
  // Open MPI 4 also takes commas between modifiers.
  if (text.find("list=") == text.npos && text.find("file=") == text.npos) all = split(text, ":,");
  std::span<const std::string_view> words = all;
  int per_object = 0;
  if (words.size() >= 3 && words.front() == "ppr") {
    per_object = parse_count(words[1], "ppr", 1, 1 << 16);
    words = words.subspan(2);
  }
  if (!words.empty() && !text.starts_with(':') && !text.starts_with("pe-list=")) {
    apply_map_target(words.front(), per_object, options);
    words = words.subspan(1);
  }
  for (const std::string_view modifier : words) {
    if (modifier.starts_with("pe=")) {
      placement.cpus_per_rank = parse_count(modifier.substr(3), "PE");
    } else if (modifier.starts_with("pe-list=")) {
      options.binding.slots = modifier.substr(modifier.find('=') + 1);
    } else if (modifier == "ordered" && !options.binding.slots.empty()) {
      bind_as_listed(listed_places(std::exchange(options.binding.slots, {}), true), true, options.binding);
    } else if (modifier.starts_with("file=")) {
      const std::string_view path =
          trim(placement.map_by).substr(modifier.data() - text.data() + 5, modifier.size() - 5);
      (options.mapping.follows_hostfile ? options.programs.front().hostfile : placement.rank_file) = path;
    } else if (modifier == "nolocal") {
      options.mapping.avoids_this_host = true;
    } else if (modifier == "oversubscribe") {
      placement.oversubscribes = true;
    } else if (modifier == "hwtcpus") {
      placement.counts_threads = true;
    } else if (modifier == "nooversubscribe") {
      options.mapping.within_slots = true;
    } else if (!is_harmless(modifier)) {
      fail(ErrorClass::arg, "--map-by has no modifier '{}' here. Give PE=N, PE-LIST=, FILE=, NOLOCAL or HWTCPUS.",
           modifier);
    }
  }
}

void apply_bind_to(const std::string& text, const std::string& cpu_list, Binding& binding) {
  const std::vector<std::string_view> words = split(text, ":,");
  if (words.empty()) return;
  if (words.front() == "none") {
    binding.mode = Binding::Mode::none;
    return;
  }
  if (words.front() == "user")
    return bind_as_listed(listed_places(std::string_view{text}.substr(text.find(':') + 1), false), false, binding);
  if (words.front() == "rr") return bind_to_level(Level::thread, binding);
  if (words.front() == "cpu-list" || words.front() == "cpulist") {
    if (binding.cpus.empty()) fail(ErrorClass::arg, "--bind-to {} needs --cpu-list.", text);
    binding.mode = Binding::Mode::none;
    if (words.back() != "ordered") return;
    binding.cpus.clear();
    bind_as_listed(listed_places(cpu_list, true), true, binding);
    return;
  }
  if (binding.mode == Binding::Mode::listed) return;
  const auto level = host::parse_level(words.front());
  if (!level) fail(ErrorClass::arg, "Cannot bind to '{}'. Give none, {}.", words.front(), kLevels);
  // Ranks that are mapped by something smaller keep their places, and get all of what those lie in.
  if (binding.mode == Binding::Mode::to_level && *level < binding.level && words.size() == 1)
    return void(binding.widened_to = *level);
  bind_to_level(*level, binding);
  for (const std::string_view modifier : std::span{words}.subspan(1)) {
    if (!is_harmless(modifier)) binding.width = parse_count(modifier, "--bind-to's count");
  }
}

void apply_rank_by(const std::string& text, Options& options) {
  if (text.empty()) return;
  options.mapping.numbering = text == "node" ? Mapping::Numbering::hosts_in_turn : Mapping::Numbering::host_by_host;
  if (text == "node" || text == "slot") return;
  options.binding.numbered_by = text == "fill" || text.ends_with(":fill") ? Level::core : host::parse_level(text);
  if (!options.binding.numbered_by)
    fail(ErrorClass::arg, "Cannot rank by '{}'. Give node, slot, fill, {}.", text, kLevels);
}

void apply_files(const std::string& rank_file, Options& options) {
  if (!rank_file.empty()) {
    RankFile file = read_rank_file(rank_file);
    options.mapping.sequence = std::move(file.hosts);
    options.binding.places_are_by_world_rank = true;
    return bind_as_listed(std::move(file.slots), true, options.binding);
  }
  if (!options.mapping.follows_hostfile) return;
  std::string& hostfile = options.programs.front().hostfile;
  if (hostfile.empty()) fail(ErrorClass::arg, "--map-by seq needs a hostfile, with a line for each rank.");
  options.mapping.sequence = read_host_sequence(std::exchange(hostfile, {}));
}

// Such as [f,f0], whose bits are CPUs.
std::string places_of_masks(std::string_view masks) {
  std::string places;
  for (std::string_view mask : split(masks, "[], ")) {
    if (mask.starts_with("0x")) mask.remove_prefix(2);
    for (int cpu = 0; cpu < 4 * std::ssize(mask); ++cpu) {
      const std::size_t digit = std::string_view{"0123456789abcdef"}.find(mask.rbegin()[cpu / 4]);
      if (digit == mask.npos)
        fail(ErrorClass::arg, "I_MPI_PIN_DOMAIN has '{}', which is no hexadecimal mask.", printable(mask));
      if ((digit >> cpu % 4 & 1) != 0) places += fmt::format("{}+", cpu);
    }
    places += ',';
  }
  return places;
}

}  // namespace

int parse_count(std::string_view text, std::string_view option, int least, int most) {
  const auto value = parse_integer(text);
  if (!value || *value < least || *value > most) {
    fail(ErrorClass::arg, "{} takes a whole number from {} to {}, not '{}'.", option, least, most, text);
  }
  return static_cast<int>(*value);
}

void apply_placement(PlacementWords words, Options& options) {
  Binding& binding = options.binding;
  apply_map_by(words, options);
  apply_files(words.rank_file, options);
  if (words.cpus_per_rank > 0 && binding.mode != Binding::Mode::listed) {
    bind_to_level(Level::core, binding);
    binding.width = words.cpus_per_rank;
    binding.may_overlap =
        words.oversubscribes || lower_case(words.bind_to).find("overload-allowed") != std::string::npos;
  }
  apply_bind_to(lower_case(trim(words.bind_to)), words.cpu_list, binding);
  const bool counts_cpus = words.cpus_per_rank > 0 || binding.places_are_slots || !binding.slots.empty();
  if (words.counts_threads && counts_cpus && binding.level == Level::core) binding.level = Level::thread;
  if (binding.level == Level::thread && binding.width == 1 && lower_case(words.map_by) == "core")
    binding.spread_over = Level::core;
  apply_rank_by(lower_case(trim(words.rank_by)), options);
}

void apply_memory_policy(std::string_view text, Binding& binding) {
  const std::string policy = lower_case(text.substr(0, text.find(':')));
  if (policy == "firsttouch" || is_denial(policy)) return;
  binding.memory_policy = policy == "bind" ? MPOL_BIND : MPOL_INTERLEAVE;
  binding.memory_nodes = os::parse_cpu_list(text.substr(std::min(policy.size() + 1, text.size())));
  const bool has_nodes = !binding.memory_nodes.empty() && binding.memory_nodes.back() < 1024;
  if (text != "interleave" && !((policy == "bind" || policy == "interleave") && has_nodes))
    fail(ErrorClass::arg, "-membind takes firsttouch, interleave, interleave:NODES or bind:NODES, not '{}'.", text);
}

std::string intel_binding(const os::Environment& given) {
  std::string domain = lower_case(peer_value(given, "I_MPI_PIN_DOMAIN"));
  if (domain.empty()) {
    const std::string list = lower_case(peer_value(given, "I_MPI_PIN_PROCESSOR_LIST"));
    if (list.empty() || list == "all" || list == "allcores" || list == "allsocks")
      return list.empty() ? "" : list == "all" ? "hwthread" : list == "allcores" ? "core" : "socket";
    std::string places = "user:";
    for (const std::string& place : listed_places(list, true)) places += place + ',';
    return places;
  }
  if (domain.starts_with('[')) return "user:" + places_of_masks(domain);
  if (domain.ends_with(":compact")) domain.resize(domain.rfind(':'));
  if (domain == "omp") domain = std::string{split(peer_value(given, "OMP_NUM_THREADS") + ",node", ",").front()};
  if (domain == "auto" || domain == "node") return domain == "auto" ? "" : "none";
  if (domain.starts_with("cache")) return fmt::format("l{}cache", domain == "cache" ? "3" : domain.substr(5));
  return parse_integer(domain) ? "hwthread:" + domain : domain;
}

}  // namespace tutti::launcher
