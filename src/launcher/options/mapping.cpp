#include "launcher/options/mapping.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/process.hpp"

namespace tutti::launcher {
namespace {

int slots_of(const Host& host, const Mapping& mapping) {
  if (mapping.per_object == 0 || mapping.objects_by_host.empty())
    return mapping.per_host > 0 ? mapping.per_host : host.slots;
  const auto asked = mapping.objects_by_host.find(host.name);
  return mapping.per_object *
         (asked == mapping.objects_by_host.end() ? mapping.objects_by_host.begin() : asked)->second;
}

int checked_size(std::int64_t ranks) {
  if (ranks > kMostRanks) fail(ErrorClass::arg, "{} ranks are too many. A job can have up to {}.", ranks, kMostRanks);
  return static_cast<int>(ranks);
}

std::vector<int> fill_hosts(const std::vector<Host>& hosts, int ranks, const Mapping& mapping) {
  const std::int64_t total = count_slots(hosts, mapping);
  // -ppn promises runs of that length. Otherwise the slots stretch: neighbours talk most, so they stay together.
  const std::int64_t stretched = mapping.per_host > 0 ? total : std::max<std::int64_t>(total, ranks);
  std::vector<int> placed;
  std::int64_t slots = 0;
  for (std::size_t host = 0; std::ssize(placed) < ranks; host = (host + 1) % hosts.size()) {
    slots += slots_of(hosts[host], mapping);
    placed.resize(std::min<std::int64_t>(ranks, (slots * stretched + total - 1) / total), static_cast<int>(host));
  }
  return placed;
}

std::vector<int> deal_to_hosts(const std::vector<Host>& hosts, int ranks, const Mapping& mapping) {
  std::vector<int> placed;
  std::vector<int> with_room;
  for (int turn = 0; std::ssize(placed) < ranks; ++turn) {
    std::erase_if(with_room, [&](int host) { return slots_of(hosts[host], mapping) <= turn; });
    if (with_room.empty()) {
      with_room.resize(hosts.size());
      std::iota(with_room.begin(), with_room.end(), 0);
      turn = 0;
    }
    placed.insert(placed.end(), with_room.begin(), with_room.end());
  }
  placed.resize(ranks);
  return placed;
}

std::vector<int> renumbered(std::vector<int> placed, std::size_t hosts, Mapping::Numbering numbering) {
  if (numbering != Mapping::Numbering::as_placed) std::ranges::sort(placed);
  if (numbering != Mapping::Numbering::hosts_in_turn) return placed;
  std::vector<Host> filled(hosts, {.slots = 0});
  for (const int host : placed) ++filled[host].slots;
  std::vector<int> used;
  for (std::size_t host = 0; host < hosts; ++host) {
    if (filled[host].slots > 0) used.push_back(static_cast<int>(host));
  }
  std::erase_if(filled, [](const Host& host) { return host.slots == 0; });
  placed = deal_to_hosts(filled, static_cast<int>(placed.size()), {});
  for (int& host : placed) host = used[host];
  return placed;
}

class LayoutBuilder {
 public:
  void follow(std::span<wire::Program> programs, const std::vector<Host>& hosts,
              const std::vector<std::string>& sequence) {
    for (wire::Program& program : programs) {
      const auto left = static_cast<int>(sequence.size() - layout_.host_by_rank.size());
      if (program.count > left || left == 0)
        fail(ErrorClass::arg, "The file places only {} ranks. Start no more, or add lines.", sequence.size());
      if (program.count == 0) program.count = left;
      for (int rank = 0; rank < program.count; ++rank) {
        const std::string& name = sequence[layout_.host_by_rank.size()];
        const auto place = name.starts_with('+') ? parse_integer(name.substr(2)) : std::nullopt;
        if (place >= std::ssize(hosts))
          fail(ErrorClass::arg, "The file names {}, but the job has {} hosts.", name, hosts.size());
        layout_.host_by_rank.push_back(index_of(place ? hosts[*place].name : name));
      }
    }
  }
  void place(std::span<wire::Program> programs, std::vector<Host> hosts, const Mapping& mapping) {
    std::erase_if(hosts, [&](const Host& host) { return mapping.avoids_this_host && is_this_host(host.name); });
    if (hosts.empty()) fail(ErrorClass::arg, "-nolocal leaves no host. Name others with -H.");
    std::int64_t ranks = 0;
    for (wire::Program& program : programs) {
      if (program.count == 0) program.count = count_slots(hosts, mapping);
      ranks += program.count;
    }
    checked_size(ranks + std::ssize(layout_.host_by_rank));
    std::vector<int> index_by_host(hosts.size(), -1);
    std::vector<int> placed(hosts.size());
    for (const int host : map_ranks(hosts, static_cast<int>(ranks), mapping)) {
      if (const int most = mapping.within_slots ? hosts[host].slots : hosts[host].most_ranks; ++placed[host] > most) {
        fail(ErrorClass::arg, "Host {} would get more ranks than the {} that {} allows. Start fewer, or add hosts.",
             hosts[host].name, most, mapping.within_slots ? "--nooversubscribe" : "its max_slots");
      }
      if (index_by_host[host] < 0) index_by_host[host] = index_of(hosts[host].name);
      layout_.host_by_rank.push_back(index_by_host[host]);
    }
  }

  Layout take() { return std::move(layout_); }

 private:
  int index_of(const std::string& name) {
    const auto [entry, is_new] = indexes_.try_emplace(is_this_host(name) ? os::host_name() : name, indexes_.size());
    if (is_new) layout_.hosts.push_back(entry->first);
    return entry->second;
  }

  Layout layout_;
  std::unordered_map<std::string, int> indexes_;
};

bool names_hosts(const wire::Program& program) { return !program.hosts.empty() || !program.hostfile.empty(); }

}  // namespace

int count_slots(const std::vector<Host>& hosts, const Mapping& mapping) {
  std::int64_t total = 0;
  for (const Host& host : hosts) total += slots_of(host, mapping);
  return checked_size(total);
}

std::vector<int> map_ranks(const std::vector<Host>& hosts, int ranks, const Mapping& mapping) {
  return renumbered(mapping.by_host ? deal_to_hosts(hosts, ranks, mapping) : fill_hosts(hosts, ranks, mapping),
                    hosts.size(), mapping.numbering);
}

std::vector<Host> hosts_of(const wire::Program& program) {
  if (!program.hosts.empty()) return parse_host_list(program.hosts);
  return program.hostfile.empty() ? std::vector<Host>{} : read_hostfile(program.hostfile);
}

Layout lay_out(std::vector<wire::Program>& programs, const std::vector<Host>& default_hosts, const Mapping& mapping) {
  LayoutBuilder builder;
  if (!mapping.sequence.empty()) builder.follow(programs, default_hosts, mapping.sequence);
  for (auto first = programs.begin(); first != programs.end() && mapping.sequence.empty();) {
    const auto end = std::find_if(first + 1, programs.end(), names_hosts);
    builder.place({first, end}, names_hosts(*first) ? hosts_of(*first) : default_hosts, mapping);
    first = end;
  }
  return builder.take();
}

}  // namespace tutti::launcher
