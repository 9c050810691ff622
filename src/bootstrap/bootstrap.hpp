#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.hpp"
#include "host/map.hpp"
#include "os/descriptor.hpp"
#include "wire/placement.hpp"
#include "wire/program.hpp"
#include "wire/proof.hpp"

namespace tutti::bootstrap {

using Secret = wire::Secret;

// A note's destination, besides a world rank.
inline constexpr int kToLauncher = -1;
inline constexpr int kToAllRanks = -2;  // the sender too

// Who this process is, and who else is there.
struct Job {
  JobId id{};  // random
  int rank = 0;
  int size = 1;
  int app_number = 0;
  int app_size = 0;  // the ranks that run this rank's program; 0 if the launcher does not say
  int universe_size = 1;
  Secret secret{};
  std::string host_name;
  std::string parent_port;       // set in a spawned job
  bool survives_faults = false;  // --with-ft ulfm

  bool mixes_machines = false;

  // Ranks share a host exactly when they share `host_memory`, a memfd that starts empty.
  os::Descriptor host_memory;
  std::vector<int> local_ranks;  // ascending
  host::Seating seating;
  pid_t ancestor = 0;  // the nearest process from which they all descend; 0 if none is known
  int host_count = 1;
  wire::Placement placement;
  int host_of(int world_rank) const { return placement.host_of(world_rank); }
};

// What the launcher tells a running process. Called from Client::serve.
class Listener {
 public:
  virtual void on_address(int world_rank, std::string record) = 0;
  virtual void on_rank_lost(int world_rank) = 0;  // only in a job that survives faults
  virtual void on_note(Bytes note) = 0;           // the tools' traffic

 protected:
  ~Listener() = default;
};

// This process's line to whatever started it. Any thread may call it.
class Client {
 public:
  virtual ~Client() = default;

  // Every rank of a job that uses the network publishes one record, once, during start-up.
  virtual void publish_address(std::string_view record) = 0;
  // Never blocks on the peer. The answer comes through `serve`, once the peer has published.
  virtual void request_address(int world_rank) = 0;
  virtual std::string host_name_of(int world_rank) = 0;
  // Only mpiexec relays notes; anywhere else they are dropped. Those to one destination keep their order.
  virtual bool relays_notes() const = 0;
  virtual void send_note(Bytes note, int destination = kToLauncher) = 0;

  // The engine's watcher thread calls `serve` whenever `descriptor` is readable. It is -1 if there is none.
  virtual int descriptor() const = 0;
  virtual void serve(Listener& listener) = 0;

  // Whether an exit now would strand the others. It starts false and may change many times.
  virtual void set_in_use(bool in_use) = 0;
  // Has the other processes ended; see abort_job.
  virtual void abort(int status) = 0;
};

// Finds the launcher on the first call, with no wait for the other ranks where that can be avoided.
// Both live until the process exits.
const Job& job();
// The one that came with the job, or else found on first use.
const host::Map& host_map();
Client& client();

// Flushes stdio and ends the whole job, or only this process if it could not join. Saying why is up to the caller.
[[noreturn]] void abort_job(int code);

// Starts a new job, and returns its size once all its processes run. Fails with ErrorClass::spawn.
int spawn(std::vector<wire::Program> programs, std::string_view parent_port);

// True for one process of the job, or under another launcher for one of each host, so that a notice is given once.
bool is_first_to_say(std::string_view topic);

// A name is seen by every job of this launcher, and by this user's other jobs on the launcher's host or with the same
// home folder.
void publish_name(std::string_view service, std::string_view port);    // fails with ErrorClass::service
void unpublish_name(std::string_view service, std::string_view port);  // fails with ErrorClass::service
std::optional<std::string> lookup_name(std::string_view service);

}  // namespace tutti::bootstrap
