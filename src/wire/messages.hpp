#pragma once

#include <string>
#include <vector>

#include "wire/frame.hpp"
#include "wire/placement.hpp"
#include "wire/program.hpp"
#include "wire/proof.hpp"

// What ranks and other local processes say to the launcher. Its daemons' own talk is in launcher/tree/orders.hpp.
namespace tutti::wire {

// Rises with every change to a message.
inline constexpr int kLauncherProtocol = 4;

enum class Kind : std::uint32_t {
  // On a rank's line
  in_use,
  abort,
  address,
  address_query,
  note,
  rank_lost,
  // Questions, each on a connection of its own
  claim,
  spawn,
  name,
  status,
  answer,
  // Between daemons
  configure,
  start_daemon,
  heartbeat,
  host_news,
  launch,
  started,
  joined,
  pmi_fence,
  rank_exit,
  job_done,
  signal,
  output,
  output_taken,
  input,
  input_taken,
  question,
  reply,
  advertise,
  host_query,
  host_addresses,
  welcome,
  census,
};

struct JobDescription {
  JobId id{};
  int size = 1;
  int universe_size = 1;
  Secret secret{};
  std::string parent_port;
  bool survives_faults = false;
  Placement placement;
  std::vector<std::string> host_names;

  static auto fields(auto& self) {
    return std::tie(self.id, self.size, self.universe_size, self.secret, self.parent_port, self.survives_faults,
                    self.placement, self.host_names);
  }
};

// Waits in a rank's mailbox, a socket that it inherits, before the rank starts. Three descriptors come with it: the
// rank's line, the host's memory and a file with the JobDescription. So only one process ever gets them.
struct Welcome {
  int protocol = kLauncherProtocol;
  int app_number = 0;
  int app_size = 0;
  int mixes_machines = 0;
};

struct InUse {
  static constexpr Kind kKind = Kind::in_use;
  int in_use = 0;
};

struct Abort {
  static constexpr Kind kKind = Kind::abort;
  int status = 0;
};

struct Address {
  static constexpr Kind kKind = Kind::address;
  JobId job{};
  int rank = 0;
  std::string record;
  static auto fields(auto& self) { return std::tie(self.job, self.rank, self.record); }
};

struct AddressQuery {
  static constexpr Kind kKind = Kind::address_query;
  JobId job{};
  int rank = 0;
  static auto fields(auto& self) { return std::tie(self.job, self.rank); }
};

struct Note {
  static constexpr Kind kKind = Kind::note;
  static constexpr int kLauncher = -1;
  static constexpr int kAllRanks = -2;
  JobId job{};
  int from = kLauncher;
  int to = kLauncher;
  std::vector<std::byte> bytes;
  static auto fields(auto& self) { return std::tie(self.job, self.from, self.to, self.bytes); }
};

struct RankLost {
  static constexpr Kind kKind = Kind::rank_lost;
  JobId job{};
  int rank = 0;
  static auto fields(auto& self) { return std::tie(self.job, self.rank); }
};

// Asks for a rank's mailbox, which a wrapper script closed or another process has emptied. The mailbox comes with
// the answer. Without it, the answer is yes if the caller should run on its own, as a child of the rank does.
struct Claim {
  static constexpr Kind kKind = Kind::claim;
  JobId job{};
  int rank = 0;
  static auto fields(auto& self) { return std::tie(self.job, self.rank); }
};

// The answer's text is the new job's size.
struct Spawn {
  static constexpr Kind kKind = Kind::spawn;
  std::vector<Program> programs;
  std::string parent_port;
  static auto fields(auto& self) { return std::tie(self.programs, self.parent_port); }
};

struct NameRequest {
  static constexpr Kind kKind = Kind::name;
  enum class Action { publish, unpublish, look_up, be_first };
  Action action{};
  std::string service;
  std::string port;
  JobId job{};
  static auto fields(auto& self) { return std::tie(self.action, self.service, self.port, self.job); }
};

// The answer's text is a table. For a summary it is three lines: the ranks, the age and the command.
struct StatusRequest {
  static constexpr Kind kKind = Kind::status;
  enum class Detail { summary, alike_ranks, every_rank };
  Detail detail = Detail::summary;
};

struct Answer {
  static constexpr Kind kKind = Kind::answer;
  bool yes = false;
  std::string text;  // the result, or why not
  static auto fields(auto& self) { return std::tie(self.yes, self.text); }
};

}  // namespace tutti::wire
