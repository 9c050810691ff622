#include "engine/paths.hpp"

#include <map>
#include <set>

#include "base/report.hpp"
#include "base/settings.hpp"
#include "engine/engine.hpp"
#include "engine/lane.hpp"
#include "engine/peers.hpp"
#include "host/host.hpp"

namespace tutti::engine {
namespace {

// Such as "ranks 0-3, 8".
std::string list_peers(const std::set<int>& peers) {
  const auto strangers = peers.lower_bound(bootstrap::job().size);
  std::string text;
  for (auto next = peers.begin(); next != strangers;) {
    const int first = *next;
    int last = first;
    while (++next != strangers && *next == last + 1) ++last;
    text += text.empty() ? (last == first && next == strangers ? "rank " : "ranks ") : ", ";
    text += last == first ? fmt::format("{}", first) : fmt::format("{}-{}", first, last);
  }
  if (strangers == peers.end()) return text;
  return fmt::format("{}{}{} of other jobs", text, text.empty() ? "" : ", and ", std::distance(strangers, peers.end()));
}

std::string describe_distance(PeerId peer) {
  const int place = host().place_of(peer);
  return std::string{place < 0 ? "other host" : host::describe(host().distance_to(place))};
}

}  // namespace

void report_paths_if_asked() {
  if (!setting("TUTTI_REPORT_TRANSPORTS").flag()) return;
  std::map<std::string, std::set<int>> paths;
  std::map<std::string, std::set<int>> tables;
  for_each_lane([&](Lane& lane) {
    for (const auto& channel : lane.channels()) {
      if (!channel->link() || channel->peer == self()) continue;
      const transport::Transport& transport = channel->link()->transport;
      std::string details = transport.details();
      if (const std::size_t rails = lane.rails_beside(*channel, false).size(); rails > 0)
        details += fmt::format("{}striping over {} cards", details.empty() ? "" : ", ", rails + 1);
      const auto path =
          details.empty() ? std::string{transport.name()} : fmt::format("{} ({})", transport.name(), details);
      paths[path].insert(to_int(channel->peer));
      const auto table = fmt::format("({}, {})\n{}", transport.name(), describe_distance(channel->peer),
                                     channel->protocols().describe());
      tables[table].insert(to_int(channel->peer));
    }
  });
  std::string headline;
  for (const auto& [path, peers] : paths)
    headline += fmt::format("{}{} to {}", headline.empty() ? "used " : "; ", path, list_peers(peers));
  std::string detail;
  for (const auto& [table, peers] : tables) detail += fmt::format("to {} {}", list_peers(peers), table);
  report(headline.empty() ? "sent and received no messages" : headline, detail);
}

}  // namespace tutti::engine
