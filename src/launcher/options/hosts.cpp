#include "launcher/options/hosts.hpp"

#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <memory>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/options/plain_text.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace tutti::launcher {
namespace {

constexpr std::size_t kLongestName = 320;  // a user's name and a domain name
constexpr std::size_t kLargestHostfile = 1 << 26;
constexpr auto kNowhere = std::string_view::npos;

// The input, safe to print.
std::string shown(std::string_view text) {
  std::string safe{text.substr(0, 80)};
  std::replace_if(
      safe.begin(), safe.end(), [](unsigned char letter) { return !std::isprint(letter); }, '?');
  return safe;
}

int parse_slots(std::string_view text) {
  const auto slots = parse_integer(text);
  if (!slots || *slots < 0 || *slots > kMostRanks) {
    fail(ErrorClass::arg, "'{}' is no number of slots. Give a whole number up to {}.", shown(text), kMostRanks);
  }
  return static_cast<int>(*slots);
}

// A name goes to ssh as an argument, so it must never look like an option.
bool is_name(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.front() != '-' && std::all_of(name.begin(), name.end(), [&](unsigned char letter) {
    return std::isalnum(letter) || punctuation.find(letter) != kNowhere;
  });
}

class HostCollector {
 public:
  void add(std::string_view name, int slots, int most_ranks = kMostRanks) {
    const std::size_t host_start = name.find('@') + 1;
    if (name.size() > kLongestName || !is_name(name.substr(host_start), "._-:%") ||
        (host_start > 0 && !is_name(name.substr(0, host_start - 1), "._-"))) {
      fail(ErrorClass::arg, "'{}' is no host name. Write HOST or USER@HOST.", shown(name));
    }
    const auto [entry, is_new] = index_.try_emplace(lower_case(name), hosts_.size());
    if (is_new) hosts_.push_back({std::string{name}, 0, 0});
    Host& host = hosts_[entry->second];
    host.slots += slots;
    host.most_ranks = std::min(host.most_ranks + most_ranks, kMostRanks);
    total_ += slots;
    if (hosts_.size() > kMostHosts || total_ > kMostRanks) {
      fail(ErrorClass::arg, "A job can have up to {} hosts and {} slots.", kMostHosts, kMostRanks);
    }
  }

  std::vector<Host> take(std::string_view source) {
    std::erase_if(hosts_, [](const Host& host) { return host.slots == 0; });
    if (hosts_.empty()) fail(ErrorClass::arg, "{} names no host with a slot.", source);
    return std::move(hosts_);
  }

 private:
  std::vector<Host> hosts_;
  std::unordered_map<std::string, std::size_t> index_;
  std::int64_t total_ = 0;
};

// "name", "name:slots", a bare IPv6 address, or "[IPv6 address]:slots".
Host parse_host_word(std::string_view word) {
  std::string_view name = word;
  int slots = 1;
  const std::size_t colon = word.rfind(':');
  if (colon != kNowhere && (word.find(':') == colon || word.substr(0, colon).ends_with(']'))) {
    name = word.substr(0, colon);
    slots = parse_slots(word.substr(colon + 1));
  }
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  return {std::string{trim(name)}, slots};
}

// People write "slots = 4" and "node : 4".
std::string close_up_separators(std::string_view line) {
  std::string closed;
  for (const std::string_view word : split(line, kBlanks)) {
    const bool joins = closed.empty() || closed.ends_with('=') || (closed.ends_with(':') && !closed.ends_with("::")) ||
                       word.starts_with('=') || word.starts_with(':');
    closed.append(joins ? "" : " ").append(word);
  }
  return closed;
}

void add_hostfile_line(std::string_view line, HostCollector& hosts) {
  const std::string closed = close_up_separators(line.substr(0, line.find('#')));
  const std::vector<std::string_view> words = split(closed, " ");
  if (words.empty()) return;
  Host host = parse_host_word(words.front());
  std::optional<int> slots;
  std::optional<int> max_slots;
  for (const std::string_view word : std::span{words}.subspan(1)) {
    const std::size_t equals = word.find('=');
    const std::string key = equals == kNowhere ? "" : lower_case(word.substr(0, equals));
    const std::string_view value = word.substr(equals + 1);
    if (key == "slots" || key == "slot" || key == "cpu" || key == "count") {
      slots = parse_slots(value);
    } else if (key == "max_slots" || key == "max-slots") {
      max_slots = parse_slots(value);
    } else if (key == "user" || key == "username") {
      host.name = fmt::format("{}@{}", value, host.name);
    } else if (key == "binding") {
      fail(ErrorClass::arg, "A host cannot have a binding of its own. Use --bind-to.");
    } else if (key != "ifhn") {  // Hydra's; interfaces are found without it
      fail(ErrorClass::arg, "'{}' means nothing here. Write one host on a line, as HOST, HOST:N or HOST slots=N.",
           shown(word));
    }
  }
  hosts.add(host.name, slots.value_or(max_slots.value_or(host.slots)), max_slots.value_or(kMostRanks));
}

// Appends each number of "01-03,07" to each of `stems`.
std::vector<std::string> expand_ranges(const std::vector<std::string>& stems, std::string_view ranges) {
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const std::string_view range : split(ranges, ",")) {
      const std::string_view low = range.substr(0, range.find('-'));
      const auto first = parse_integer(low);
      const auto last = parse_integer(range.substr(range.find('-') + 1));
      if (!first || !last || *first > *last) fail(ErrorClass::arg, "'{}' is no range of numbers.", shown(range));
      if (names.size() + (*last - *first) >= kMostHosts || stem.size() + low.size() > kLongestName) {
        fail(ErrorClass::arg, "A job can have up to {} hosts, with names of {} letters.", kMostHosts, kLongestName);
      }
      for (auto i = *last - *first; i >= 0; --i) names.push_back(fmt::format("{}{:0{}}", stem, *last - i, low.size()));
    }
  }
  return names;
}

// Takes one name, which may hold several brackets, off the front of a node list.
std::vector<std::string> take_node_names(std::string_view& list) {
  std::vector<std::string> names{""};
  while (true) {
    const std::size_t stop = std::min(list.find_first_of(",["), list.size());
    if (stop > kLongestName) fail(ErrorClass::arg, "'{}' is no host name.", shown(list));
    for (std::string& name : names) name.append(list.substr(0, stop));
    const bool has_bracket = list.substr(stop).starts_with('[');
    const std::size_t end = has_bracket ? list.find(']', stop) : stop;
    if (end == kNowhere) fail(ErrorClass::arg, "The bracket in '{}' is not closed.", shown(list));
    if (has_bracket) names = expand_ranges(names, list.substr(stop + 1, end - stop - 1));
    list.remove_prefix(std::min(end + 1, list.size()));
    if (!has_bracket) return names;
  }
}

std::vector<int> expand_counts(std::string_view counts) {
  std::vector<int> expanded;
  for (const std::string_view item : split(counts, ",")) {
    const std::vector<std::string_view> numbers = split(item, "(x)");
    const std::size_t repeats = numbers.size() > 1 ? parse_slots(numbers[1]) : 1;
    expanded.resize(std::min(expanded.size() + repeats, kMostHosts), parse_slots(numbers.empty() ? item : numbers[0]));
  }
  return expanded;
}

std::set<std::string, std::less<>> interface_addresses() {
  std::set<std::string, std::less<>> addresses;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return addresses;
  for (const ifaddrs* entry = list; entry; entry = entry->ifa_next) {
    char text[NI_MAXHOST];
    if (entry->ifa_addr &&
        getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), text, sizeof text, nullptr, 0, NI_NUMERICHOST) == 0) {
      addresses.insert(text);
    }
  }
  freeifaddrs(list);
  return addresses;
}

}  // namespace

std::vector<Host> parse_host_list(std::string_view text) {
  HostCollector hosts;
  const std::string closed = close_up_separators(text);
  for (const std::string_view word : split(closed, ", ")) {
    const Host host = parse_host_word(word);
    hosts.add(host.name, host.slots);
  }
  return hosts.take("The list of hosts");
}

std::vector<Host> parse_hostfile(std::string_view text, std::string_view file) {
  text = plain_text(text, file);
  HostCollector hosts;
  for (int number = 1; !text.empty(); ++number) {
    try {
      add_hostfile_line(take_line(text), hosts);
    } catch (const Error& error) {
      fail(error.kind, "{}, line {}: {}", file, number, error.detail);
    }
  }
  return hosts.take(file);
}

std::vector<Host> parse_slurm_hosts(std::string_view node_list, std::string_view counts) {
  const std::vector<int> slots = expand_counts(counts);
  HostCollector hosts;
  std::size_t index = 0;
  for (node_list = trim(node_list); !node_list.empty();) {
    for (const std::string& name : take_node_names(node_list)) {
      if (index == kMostHosts) fail(ErrorClass::arg, "A job can have up to {} hosts.", kMostHosts);
      hosts.add(name, index < slots.size() ? slots[index] : 1);
      ++index;
    }
  }
  return hosts.take("Slurm's node list");
}

std::vector<Host> read_hostfile(const std::string& path) {
  const auto text = os::read_file(path, kLargestHostfile);
  if (!text) fail_with_errno("read the hostfile " + path, ErrorClass::arg);
  if (text->size() == kLargestHostfile) fail(ErrorClass::arg, "{} is too large for a hostfile.", path);
  return parse_hostfile(*text, path);
}

namespace {

std::string own_full_name() {
  const addrinfo hints{.ai_flags = AI_CANONNAME};
  addrinfo* found = nullptr;
  if (getaddrinfo(os::host_name().c_str(), nullptr, &hints, &found) != 0) return {};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> kept{found, freeaddrinfo};
  return found->ai_canonname;
}

// Each line has a host, its slots, a queue and perhaps a binding.
std::vector<Host> read_grid_engine_hosts(const std::string& path) {
  const auto text = os::read_file(path, kLargestHostfile);
  if (!text) fail_with_errno("read PE_HOSTFILE, " + path, ErrorClass::arg);
  std::string as_hostfile;
  for (const std::string_view line : split(*text, "\r\n")) {
    const std::vector<std::string_view> words = split(line, kBlanks);
    if (!words.empty()) as_hostfile += fmt::format("{} slots={}\n", words[0], words.size() > 1 ? words[1] : "1");
  }
  return parse_hostfile(as_hostfile, path);
}

// Its lists have Slurm's form, and name a host once for each broker.
std::vector<Host> ask_flux_for_hosts() {
  const std::unique_ptr<FILE, int (*)(FILE*)> answer{popen("flux getattr hostlist", "re"), pclose};
  std::string list;
  for (int letter = 0; answer && (letter = std::fgetc(answer.get())) != EOF;) list += static_cast<char>(letter);
  if (trim(list).empty())
    fail(ErrorClass::arg, "FLUX_URI is set, but 'flux getattr hostlist' names no host. Give --hostfile.");
  return parse_slurm_hosts(list, std::string_view{});
}

}  // namespace

std::vector<Host> allocated_hosts() {
  // Flux may run inside another system's allocation, and has then a part of it.
  if (!os::variable("FLUX_URI").empty()) return ask_flux_for_hosts();
  if (const std::string_view nodes = os::variable("SLURM_JOB_NODELIST"); !nodes.empty()) {
    const std::string_view tasks = os::variable("SLURM_TASKS_PER_NODE");
    return parse_slurm_hosts(nodes, tasks.empty() ? os::variable("SLURM_JOB_CPUS_PER_NODE") : tasks);
  }
  for (const char* name : {"PBS_NODEFILE", "LSB_DJOB_HOSTFILE"}) {
    if (const std::string_view file = os::variable(name); !file.empty()) return read_hostfile(std::string{file});
  }
  const std::string_view file = os::variable("PE_HOSTFILE");
  return file.empty() ? std::vector<Host>{} : read_grid_engine_hosts(std::string{file});
}

bool is_this_host(std::string_view name) {
  static const std::string own = lower_case(os::host_name());
  const std::string lower = lower_case(name);
  if (lower == "localhost" || lower == "127.0.0.1" || lower == "::1") return true;
  if (lower == own || lower == own.substr(0, own.find('.')) || name == os::variable("SLURMD_NODENAME")) return true;
  if (lower.starts_with(own + '.')) return lower == lower_case(own_full_name());
  if (lower.find(':') == kNowhere && lower.find_first_not_of("0123456789.") != kNowhere) return false;
  static const auto addresses = interface_addresses();
  return addresses.contains(lower);
}

}  // namespace tutti::launcher
