#include "transport/ofi/fabric.hpp"

#include <rdma/fi_errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "base/types.hpp"
#include "device/device.hpp"
#include "object/context.hpp"
#include "os/clock.hpp"
#include "os/library.hpp"
#include "os/thread.hpp"
#include "transport/cards.hpp"

namespace tutti::transport::ofi {
namespace {

constexpr std::uint32_t kApiVersion = FI_VERSION(1, 11);

// It is too late for this once any memory has been registered, so it comes before libfabric first lists devices.
void arrange_fork_safety() {
  void* verbs = dlopen("libibverbs.so.1", RTLD_LAZY);
  if (!verbs) return;
  constexpr int kForkDisabled = 0;  // the other answers are "enabled", and "unneeded" on Linux 5.12 or later
  const auto fork_status = reinterpret_cast<int (*)()>(dlsym(verbs, "ibv_is_fork_initialized"));
  const auto fork_init = reinterpret_cast<int (*)()>(dlsym(verbs, "ibv_fork_init"));
  if (fork_init && (!fork_status || fork_status() == kForkDisabled)) fork_init();
}

// libfabric reads its variables as it loads and first lists providers. Those that the user has not set have our values
// for that long.
class PresetVariables {
 public:
  explicit PresetVariables(int job_size) {
    // Its PSM libraries would otherwise take over the program's signals.
    preset("IPATH_NO_BACKTRACE", "1");
    preset("HFI_NO_BACKTRACE", "1");
    // Its own registration cache patches libc by default. opx cannot open without one, and cxi would pin for each
    // receive.
    const char* const chosen = std::getenv("FI_PROVIDER");
    const bool needs_cache =
        chosen ? std::strstr(chosen, "cxi") || std::strstr(chosen, "opx")
               : access("/sys/class/cxi", F_OK) == 0 || access("/sys/class/infiniband/hfi1_0", F_OK) == 0;
    preset("FI_MR_CACHE_MONITOR", !needs_cache                       ? "disabled"
                                  : access("/dev/kdreg2", F_OK) == 0 ? "kdreg2"
                                                                     : "userfaultfd");
    if (!needs_cache) preset("FI_MR_CACHE_MAX_COUNT", "0");
    // Otherwise efa leaves files in /dev/shm for ranks that we reach ourselves, and has no descriptor to sleep on.
    preset("FI_EFA_ENABLE_SHM_TRANSFER", "0");
    // rxm sizes its completion queue for this many peers that are all busy at once. Its default is more than some
    // devices allow, and our own slots bound what can be under way. The same goes for receives, once they are shared.
    constexpr int kMostWithOwnReceives = 128;
    preset("FI_UNIVERSE_SIZE", std::to_string(std::clamp(job_size, 16, kMostWithOwnReceives)));
    if (job_size > kMostWithOwnReceives) {
      setenv("FI_OFI_RXM_USE_SRX", "1", 0);  // for good, since each new endpoint reads it
      preset("FI_OFI_RXM_MSG_RX_SIZE", "1024");
    }
    // rxm would otherwise fill 85 MB of buffers for each lane, most of them larger than any frame.
    preset("FI_OFI_RXM_BUFFER_SIZE", "8192");
    preset("FI_OFI_RXM_MSG_RX_SIZE", "128");
  }
  PresetVariables(const PresetVariables&) = delete;
  ~PresetVariables() { std::ranges::for_each(names_, unsetenv); }

 private:
  void preset(const char* name, const std::string& value) {
    if (!std::getenv(name) && setenv(name, value.c_str(), 0) == 0) names_.push_back(name);
  }

  std::vector<const char*> names_;
};

os::Library load_libfabric() {
  arrange_fork_safety();
  return os::Library{"libfabric.so.1", RTLD_LOCAL, TUTTI_LIBFABRIC_FOLDER};
}

// The few functions that are not reached through an object's table.
struct Api {
  explicit Api(const os::Library& library)
      : getinfo{TUTTI_FIND(library, fi_getinfo)},
        dupinfo{TUTTI_FIND(library, fi_dupinfo)},
        freeinfo{TUTTI_FIND(library, fi_freeinfo)},
        fabric{TUTTI_FIND(library, fi_fabric)},
        strerror{TUTTI_FIND(library, fi_strerror)} {}

  decltype(&fi_getinfo) getinfo;
  decltype(&fi_dupinfo) dupinfo;
  decltype(&fi_freeinfo) freeinfo;
  decltype(&fi_fabric) fabric;
  decltype(&fi_strerror) strerror;
};

const Api& api() {
  static const Api loaded{load_libfabric()};
  return loaded;
}

// What we can work with. Frames carry their own order, so none is asked of the provider.
Info make_hints(std::uint64_t capabilities) {
  Info hints{api().dupinfo(nullptr)};
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->threading = FI_THREAD_SAFE;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT | FI_MR_HMEM;
  return hints;
}

Info list_providers(std::uint64_t capabilities) {
  fi_info* first = nullptr;
  return Info{api().getinfo(kApiVersion, nullptr, nullptr, 0, make_hints(capabilities).get(), &first) == 0 ? first
                                                                                                           : nullptr};
}

// The same provider on the same card.
const fi_info* find_twin(const fi_info& info, const fi_info* list) {
  const auto names = [](const fi_info& of) {
    return std::array<std::string_view, 3>{of.fabric_attr->prov_name, of.fabric_attr->name, of.domain_attr->name};
  };
  while (list && names(*list) != names(info)) list = list->next;
  return list;
}

std::string_view core_of(const fi_info& info) {
  const std::string_view name = info.fabric_attr->prov_name;
  return name.substr(0, name.find(';'));
}

bool is_software(const fi_info& info) {
  constexpr std::array<std::string_view, 8> kNames{"tcp", "net", "udp", "sockets", "shm", "sm2", "lnx", "ofi_mrail"};
  return std::find(kNames.begin(), kNames.end(), core_of(info)) != kNames.end();
}

// An address on loopback reaches no other host, and a link-local one needs the caller's name for the link.
bool is_confined(const fi_info& info) {
  const std::string_view network = info.fabric_attr->name;
  return network.starts_with("127.") || network.starts_with("::1") || network.starts_with("fe80:");
}

struct alignas(kCacheLine) Visitor {
  std::atomic<bool> is_inside;
};
constinit std::array<Visitor, kLanes> visitors{};
constinit std::atomic<bool> is_exiting{false};
struct OpenEndpoint {
  pid_t owner;
  fid_ep* endpoint;
  std::string file;  // the shm provider's
};
constinit Immortal<std::vector<OpenEndpoint>> open_endpoints;

// Runs after the program's exit handlers, which may still call MPI, and before libfabric's destructor, since that
// was loaded later. The wait is bounded because a forked child inherits the flags but not the threads.
[[gnu::destructor]] void leave_fabric() {
  is_exiting = true;
  const os::Nanoseconds deadline = os::now() + 100 * os::kMillisecond;
  for (const Visitor& visitor : visitors) {
    while (visitor.is_inside && os::now() < deadline) sched_yield();
  }
  for (const auto& [owner, endpoint, file] : *open_endpoints) {
    if (owner != getpid()) continue;
    // The library's threads last for as long as any of the program's might be sending.
    if (os::own_thread_count() == 0) fi_close(&endpoint->fid);
    if (!file.empty()) shm_unlink(file.c_str());
  }
}

}  // namespace

void FreeInfo::operator()(fi_info* info) const { api().freeinfo(info); }

std::string error_text(long error) { return api().strerror(static_cast<int>(std::abs(error))); }

std::vector<Info> find_providers(const bootstrap::Job& job, bool software_too) {
  const PresetVariables variables{job.size};
  const Api& library = api();
  software_too |= std::getenv("FI_PROVIDER") != nullptr;
  std::vector<Info> found;
  for (const std::uint64_t capabilities : {FI_MSG | FI_RMA, FI_MSG}) {
    const Info list = list_providers(capabilities);
    const Info for_devices =
        (capabilities & FI_RMA) != 0 && device::may_be_used() ? list_providers(capabilities | FI_HMEM) : nullptr;
    for (const fi_info* info = list.get(); info; info = info->next) {
      if (!software_too && is_software(*info)) continue;
      if (const fi_info* twin = find_twin(*info, for_devices.get())) found.emplace_back(library.dupinfo(twin));
      found.emplace_back(library.dupinfo(info));
    }
  }
  const auto demerits = [](const Info& info) {
    return std::tuple{is_software(*info), core_of(*info) == "shm", is_confined(*info)};
  };
  std::stable_sort(found.begin(), found.end(), [&](const Info& a, const Info& b) { return demerits(a) < demerits(b); });
  return found;
}

std::size_t bring_own_cards_forward(const bootstrap::Job& job, std::vector<Info>& found) {
  const auto is_equal = [&](const Info& info) {
    const fi_fabric_attr& best = *found.front()->fabric_attr;
    return !is_software(*info) && std::string_view{best.prov_name} == info->fabric_attr->prov_name &&
           std::string_view{best.name} == info->fabric_attr->name;
  };
  std::vector<std::string> equal;
  for (const Info& info : found) {
    if (is_equal(info) && std::ranges::count(equal, info->domain_attr->name) == 0)
      equal.emplace_back(info->domain_attr->name);
  }
  const std::vector<std::string> own = share_of_cards(job, equal);
  auto next = found.begin();
  for (const std::string& card : own) {
    const auto entry = std::find_if(
        next, found.end(), [&](const Info& info) { return is_equal(info) && info->domain_attr->name == card; });
    std::rotate(next++, entry, entry + 1);
  }
  return own.size();
}

Fabric::Fabric(Info info) : info_{std::move(info)} {
  fid_fabric* fabric = nullptr;
  check(api().fabric(info_->fabric_attr, &fabric, nullptr), "open the fabric");
  fabric_.reset(fabric);
  fid_domain* domain = nullptr;
  check(fi_domain(fabric, info_.get(), &domain, nullptr), "open the device");
  domain_.reset(domain);
}

std::string Fabric::describe() const { return fmt::format("{} on {}", provider(), info_->domain_attr->name); }

void Fabric::check(long result, std::string_view action) const {
  if (result >= 0) return;
  fail(ErrorClass::other, "libfabric ({}) cannot {}: {}. Check 'ulimit -l', and run with FI_LOG_LEVEL=warn for more.",
       describe(), action, error_text(result));
}

void close_at_exit(fid_ep* endpoint, std::string_view name) {
  constexpr std::string_view kScheme = "fi_shm://";
  open_endpoints->push_back(
      {getpid(), endpoint, std::string{name.starts_with(kScheme) ? name.substr(kScheme.size()) : ""}});
}

void forget_endpoint(fid_ep* endpoint) {
  std::erase_if(*open_endpoints, [&](const OpenEndpoint& entry) { return entry.endpoint == endpoint; });
}

Visit::Visit(int lane) : lane_{lane} { visitors[lane].is_inside = true; }
Visit::~Visit() { visitors[lane_].is_inside.store(false, std::memory_order_release); }
Visit::operator bool() const { return !is_exiting; }

}  // namespace tutti::transport::ofi
