#include "transport/ofi/registration.hpp"

#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <cerrno>

#include "base/settings.hpp"
#include "datatype/on_device.hpp"
#include "device/sweeper.hpp"
#include "os/random.hpp"

namespace tutti::transport::ofi {
namespace {

constexpr std::size_t kMostEntries = 1024;

// Where the choice is ours, a key is also what keeps strangers out.
std::uint64_t random_key(const Fabric& fabric) {
  const std::size_t bytes = fabric.info().domain_attr->mr_key_size;
  const std::size_t bits = bytes == 0 || bytes > 8 ? 64 : 8 * bytes;
  return os::random_value<std::uint64_t>() >> (64 - bits + 1);
}

}  // namespace

AddressRange range_of(Bytes memory) {
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  return {begin, begin + memory.size()};
}

std::unique_ptr<Registration> Registration::make(const Fabric& fabric, AddressRange range, std::uint64_t access,
                                                 fid_ep* endpoint, const device::Gpu* gpu) {
  const iovec memory{reinterpret_cast<void*>(range.begin), range.size()};
  fi_mr_attr wanted{.mr_iov = &memory, .iov_count = 1, .access = access};
  if (gpu) {
    wanted.iface = gpu->driver.vendor == device::Vendor::cuda ? FI_HMEM_CUDA : FI_HMEM_ROCR;
    wanted.device.cuda = gpu->home.ordinal;
  }
  fid_mr* region = nullptr;
  int result = -FI_ENOKEY;
  for (int tries = 0; tries < 8 && result == -FI_ENOKEY; ++tries) {
    wanted.requested_key = fabric.needs(FI_MR_PROV_KEY) ? 0 : random_key(fabric);
    result = fi_mr_regattr(fabric.domain(), &wanted, 0, &region);
  }
  errno = -result;
  if (result != 0) return nullptr;
  auto registration = std::make_unique<Registration>();
  registration->region_.reset(region);
  registration->origin_ = fabric.needs(FI_MR_VIRT_ADDR) ? 0 : range.begin;
  if (fabric.needs(FI_MR_ENDPOINT) && (fi_mr_bind(region, &endpoint->fid, 0) != 0 || fi_mr_enable(region) != 0)) {
    return nullptr;
  }
  return registration;
}

RemoteAddress Registration::remote_address(const std::byte* place) const {
  return {reinterpret_cast<std::uintptr_t>(place) - origin_ + kAddressBias, fi_mr_key(region_.get())};
}

RegistrationCache::RegistrationCache(const Fabric& fabric)
    : fabric_{fabric},
      // Only a provider that wants pages behind the addresses pins them. For the others, registering is cheap.
      byte_limit_{fabric.needs(FI_MR_ALLOCATED) && !fabric.caches_registrations()
                      ? static_cast<std::size_t>(setting("TUTTI_REGISTRATION_CACHE").number())
                      : 0} {}

std::shared_ptr<const Registration> RegistrationCache::acquire(const Buffer& memory) {
  if (memory.is_on_device()) return fabric_.reaches_devices() ? acquire_on_device(memory) : nullptr;
  const AddressRange range = range_of(memory.bytes());
  const std::lock_guard hold{mutex_};
  const bool is_current = forget_changed_memory();
  if (auto found = is_current ? find(range) : nullptr) return found;

  // Watching comes first, so that no change can slip in between.
  const bool may_keep = is_current && range.size() <= byte_limit_ && watch_->watch(range);
  const auto make = [&] { return Registration::make(fabric_, range, Registration::kAllAccess, endpoint_); };
  std::shared_ptr<const Registration> made = make();
  if (!made && errno != EFAULT && !entries_.empty()) {
    // The memory is writable, so most likely the limit on locked memory has been reached.
    forget({0, UINTPTR_MAX});
    made = make();
  }
  if (made && may_keep) keep({range, made});
  return made;
}

std::shared_ptr<const Registration> RegistrationCache::acquire_on_device(const Buffer& memory) {
  device::Gpu& gpu = datatype::gpu_of(memory);
  const std::optional<device::Allocation> allocation = gpu.allocation_of(memory.data);
  if (!allocation) return nullptr;
  const std::lock_guard hold{mutex_};
  const std::pair key{&gpu, allocation->id};
  if (const auto found = on_devices_.find(key); found != on_devices_.end()) return found->second.registration;
  forget_freed_allocations();
  device::sweep_regularly(this, [this] {
    const std::lock_guard held{mutex_};
    forget_freed_allocations();
  });
  OnDevice& entry = on_devices_[key] = {allocation->base, nullptr};
  // What has no handle is managed or a pool's, and its pages may move.
  if (!gpu.handle_for(*allocation)) return nullptr;
  const device::Gpu::Work in_context{gpu};
  return entry.registration = Registration::make(fabric_, range_of({allocation->base, allocation->size}),
                                                 Registration::kAllAccess, endpoint_, &gpu);
}

void RegistrationCache::forget_freed_allocations() {
  std::erase_if(on_devices_, [](const auto& entry) {
    const auto now_there = entry.first.first->allocation_of(entry.second.base);
    return !now_there || now_there->id != entry.first.second;
  });
}

// False if the cache cannot be trusted just now.
bool RegistrationCache::forget_changed_memory() {
  watch_ = byte_limit_ > 0 ? MemoryWatch::get() : nullptr;
  const auto changes = watch_ ? watch_->take_changes(changes_seen_) : std::nullopt;
  if (!changes) return false;
  for (const AddressRange changed : *changes) forget(changed);
  return true;
}

std::shared_ptr<const Registration> RegistrationCache::find(AddressRange range) {
  const auto next = by_end_.upper_bound(range.begin);
  if (next == by_end_.end() || !next->second->range.contains(range)) return nullptr;
  entries_.splice(entries_.end(), entries_, next->second);
  return next->second->registration;
}

void RegistrationCache::keep(Entry entry) {
  forget(entry.range);
  bytes_ += entry.range.size();
  while (bytes_ > byte_limit_ || entries_.size() >= kMostEntries) forget(entries_.begin());
  const std::uintptr_t end = entry.range.end;
  by_end_[end] = entries_.insert(entries_.end(), std::move(entry));
}

void RegistrationCache::forget(AddressRange range) {
  auto next = by_end_.upper_bound(range.begin);
  while (next != by_end_.end() && next->second->range.overlaps(range)) forget((next++)->second);
}

// One that is in use lives on until its transfer ends.
void RegistrationCache::forget(Entries::iterator entry) {
  bytes_ -= entry->range.size();
  by_end_.erase(entry->range.end);
  entries_.erase(entry);
}

}  // namespace tutti::transport::ofi
