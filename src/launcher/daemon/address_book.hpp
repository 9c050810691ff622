#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "wire/frame.hpp"
#include "wire/messages.hpp"

namespace tutti::launcher {

// Asks the next node on the way to a host for more of its ranks' addresses than the asker has.
struct HostQuery {
  static constexpr wire::Kind kKind = wire::Kind::host_query;
  JobId job{};
  int host = 0;
  int known = 0;
  int asking_node = 0;
};

struct HostAddresses {
  static constexpr wire::Kind kKind = wire::Kind::host_addresses;
  JobId job{};
  int host = 0;
  int count = 0;
  std::string packed;  // a few bytes for each, since they differ in little but a port
  static auto fields(auto& self) { return std::tie(self.job, self.host, self.count, self.packed); }
};

// One node's knowledge of a job's addresses. They travel a host at a time, and every node on the way keeps them, so a
// node passes on each host's once to each neighbour, however many ranks ask. It does no I/O.
class AddressBook {
 public:
  struct Ways {
    int own_node;
    std::function<int(int host)> next_node;  // the own one for the own host
    std::function<void(int node, const wire::Frame&)> to_node;
    std::function<void(int rank, const wire::Address&)> to_rank;
  };

  AddressBook(JobId job, wire::Placement placement, Ways ways)
      : job_{job}, placement_{std::move(placement)}, ways_{std::move(ways)} {}

  // From this host's ranks.
  void publish(int rank, const std::string& record);
  void look_up(int asking_rank, int rank);
  // From other nodes.
  void on_query(const HostQuery& query);
  void on_addresses(HostAddresses addresses);

 private:
  struct Page {
    HostAddresses addresses;
    std::vector<std::pair<int, int>> waiting_ranks;  // and for which
    std::vector<HostQuery> waiting_nodes;
    bool is_asked_for = false;
  };

  Page& page_of(int host);
  void serve(Page& page);

  JobId job_;
  wire::Placement placement_;
  Ways ways_;
  std::map<int, Page> pages_;
  std::string last_published_;
};

}  // namespace tutti::launcher
