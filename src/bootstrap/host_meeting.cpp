#include "bootstrap/host_meeting.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <map>
#include <thread>

#include "base/rank_set.hpp"
#include "base/text.hpp"
#include "bootstrap/methods.hpp"
#include "os/clock.hpp"
#include "os/cpus.hpp"
#include "os/elf.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/process.hpp"
#include "os/random.hpp"
#include "wire/contact.hpp"

namespace tutti::bootstrap {
namespace {

constexpr std::string_view kHostKey = "tutti.host";
constexpr std::string_view kSeedKey = "tutti.seed";
constexpr os::Nanoseconds kLeaderPatience = 5 * os::kSecond;

struct Seed {
  JobId id;
  Secret secret;
};

struct Introduction {
  int rank = 0;
  os::CpuList cpus;
  std::vector<pid_t> ancestors;
  int machine = os::machine_of("/proc/self/exe");
  static auto fields(auto& self) { return std::tie(self.rank, self.cpus, self.ancestors, self.machine); }
};

// What a host's lowest rank tells the other hosts.
struct HostRecord {
  std::string build = wire::describe_build();
  std::string name;
  RankSet ranks;
  int machine = 0;  // 0 if its ranks differ
  static auto fields(auto& self) { return std::tie(self.build, self.name, self.ranks, self.machine); }
};

struct Handout {
  int leader = 0;
  pid_t ancestor = 0;
  int mixes_machines = 0;
};

std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// The same for the ranks of one host that a local socket can reach.
// Ranks in containers with a network each count as different hosts.
std::string own_place(const Job& job) {
  char network[64]{};
  const ssize_t length = readlink("/proc/self/ns/net", network, sizeof network - 1);
  const std::string boot = os::read_file("/proc/sys/kernel/random/boot_id").value_or("");
  return fmt::format("{}\n{}\n{} {} {}", job.host_name, wire::describe_build(), geteuid(), length > 0 ? network : "",
                     boot);
}

// The nearest first. Process 1 is left out, since everybody descends from it.
std::vector<pid_t> own_ancestors() {
  std::vector<pid_t> ancestors;
  for (pid_t pid = getppid(); pid > 1 && std::ranges::count(ancestors, pid) == 0;) {
    ancestors.push_back(pid);
    constexpr std::size_t kParent = 4;
    pid = static_cast<pid_t>(os::stat_field(std::to_string(pid), kParent));
  }
  return ancestors;
}

// Each host's record is under its lowest rank, which is the lowest that no earlier record has.
wire::JobDescription describe_job(Store& store, const Store::Identity& identity, Job& job) {
  const std::string seed_text = store.get(0, kSeedKey);
  const auto seed = Decoder{std::as_bytes(std::span{seed_text})}.get<Seed>();
  wire::JobDescription description{seed.id, identity.size, std::max(identity.size, identity.universe_size),
                                   seed.secret};
  std::vector<int> host_by_rank(identity.size, -1);
  const int own_machine = Introduction{}.machine;
  for (int rank = 0; rank < identity.size; ++rank) {
    if (host_by_rank[rank] >= 0) continue;
    const std::string text = store.get(rank, kHostKey);
    if (text.find(wire::describe_build()) == std::string::npos) {
      fail(ErrorClass::other,
           "Rank {} has another build than this one, which is {}. All need the same version and byte order.", rank,
           wire::describe_build());
    }
    const auto record = Decoder{std::as_bytes(std::span{text})}.get<HostRecord>();
    for (const int member : record.ranks.list())
      host_by_rank.at(member) = static_cast<int>(description.host_names.size());
    description.host_names.push_back(record.name);
    job.mixes_machines |= record.machine != own_machine;
  }
  description.placement = wire::Placement{host_by_rank};
  return description;
}

struct Guest {
  Introduction introduction;
  os::Descriptor socket;
};

// All connect before the fence. More than net.core.somaxconn would block in that, so a thread lets them in meanwhile.
std::map<int, Guest> admit_guests(int listener, Store& store) {
  std::vector<os::Descriptor> sockets;
  const auto admit = [&] {
    while (os::Descriptor socket = os::accept_locally(listener)) sockets.push_back(std::move(socket));
  };
  {
    const std::jthread doorman{[&](const std::stop_token& stop) {
      const std::stop_callback wake{stop, [&] { shutdown(listener, SHUT_RD); }};
      for (; !stop.stop_requested(); admit()) os::wait_until_readable(listener);
    }};
    store.fence();
  }
  admit();
  std::map<int, Guest> guests;
  for (os::Descriptor& socket : sockets) {
    const auto frame = wire::receive_frame(socket.get());
    if (!frame) fail(ErrorClass::other, "Another rank on this host ended during start-up.");
    const auto introduction = Decoder{frame->body}.get<Introduction>();
    guests[introduction.rank] = {introduction, std::move(socket)};
  }
  return guests;
}

Meeting lead(int listener, Store& store, const Store::Identity& identity, Job& job) {
  std::map<int, Guest> guests = admit_guests(listener, store);
  const Introduction own = guests[job.rank].introduction = {job.rank, os::allowed_cpus(), own_ancestors()};
  HostRecord record{.name = job.host_name, .machine = own.machine};
  std::vector<pid_t> ancestors = own.ancestors;
  std::vector<os::CpuList> cpus;
  for (const auto& [rank, guest] : guests) {
    const Introduction& its = guest.introduction;
    record.ranks.add(rank);
    if (its.machine != own.machine) record.machine = 0;
    cpus.push_back(its.cpus);
    std::erase_if(ancestors, [&](pid_t pid) { return std::ranges::count(its.ancestors, pid) == 0; });
  }
  // A store files each value under the rank that puts it.
  Meeting meeting;
  for (auto& [rank, guest] : guests) {
    const wire::Frame errand{.body = rank == guests.begin()->first ? Encoder{}.put(record).take()
                                                                   : std::vector<std::byte>{}};
    if (rank == job.rank) {
      if (!errand.body.empty()) store.put(kHostKey, text_of(errand.body));
      continue;
    }
    os::write_all(guest.socket.get(), errand.encode());
    meeting.neighbours.push_back({rank, std::move(guest.socket)});
  }
  store.fence();

  const wire::JobDescription description = describe_job(store, identity, job);
  adopt_description(description, job);
  meeting.host_names = description.host_names;
  job.seating = host::Seating::of(guests.size() > 1 ? host::discover(job.host_count > 1) : host::Map{}, cpus);
  job.ancestor = ancestors.empty() ? 0 : ancestors.front();
  job.host_memory = os::memory_file("tutti");
  const os::Descriptor file = os::memory_file("tutti-job", Encoder{}.put(description).put(job.seating).bytes());
  const Handout handout{job.rank, job.ancestor, job.mixes_machines};
  for (const Neighbour& neighbour : meeting.neighbours) {
    os::send_with_descriptors(neighbour.socket.get(), bytes_of(handout), {job.host_memory.get(), file.get()});
  }
  return meeting;
}

os::Descriptor introduce_self(const std::string& socket_name, int rank) {
  os::Descriptor leader;
  // The leader takes the name a moment before it listens.
  for (const os::Nanoseconds deadline = os::now() + kLeaderPatience; !(leader = os::connect_locally(socket_name));
       usleep(1000)) {
    if (os::now() < deadline) continue;
    fail(ErrorClass::other, "Another rank on this host ended during start-up, or another user holds the socket {}.",
         socket_name);
  }
  const wire::Frame frame{.body = Encoder{}.put(Introduction{rank, os::allowed_cpus(), own_ancestors()}).take()};
  os::write_all(leader.get(), frame.encode());
  return leader;
}

Meeting follow(os::Descriptor leader, Store& store, Job& job) {
  store.fence();
  const auto errand = wire::receive_frame(leader.get());
  if (!errand) fail(ErrorClass::other, "Another rank on this host ended during start-up.");
  if (!errand->body.empty()) store.put(kHostKey, text_of(errand->body));
  store.fence();

  os::Delivery delivery = os::receive_with_descriptors(leader.get());
  if (delivery.descriptors.size() != 2) fail(ErrorClass::other, "Another rank on this host ended during start-up.");
  const auto handout = Decoder{delivery.bytes}.get<Handout>();
  const wire::JobDescription description = read_description(delivery.descriptors[1].get(), job.seating);
  adopt_description(description, job);
  job.ancestor = handout.ancestor;
  job.mixes_machines = handout.mixes_machines != 0;
  job.host_memory = std::move(delivery.descriptors[0]);
  Meeting meeting{.host_names = description.host_names};
  meeting.neighbours.push_back({handout.leader, std::move(leader)});
  return meeting;
}

}  // namespace

Meeting meet_on_host(Store& store, Job& job) {
  const Store::Identity identity = store.identity();
  job.rank = identity.rank;
  job.app_number = identity.app_number;
  const std::string place = own_place(job);

  if (job.rank == 0) store.put(kSeedKey, text_of(bytes_of(os::random_value<Seed>())));

  // Whoever gets the name first leads.
  const std::string socket_name = wire::socket_name_for("host", identity.job_name + place);
  const os::Descriptor listener = os::listen_locally(socket_name);
  return listener ? lead(listener.get(), store, identity, job)
                  : follow(introduce_self(socket_name, job.rank), store, job);
}

}  // namespace tutti::bootstrap
