#pragma once

#include <list>
#include <map>
#include <mutex>

#include "datatype/buffer.hpp"
#include "transport/ofi/fabric.hpp"
#include "transport/ofi/memory_watch.hpp"
#include "transport/transport.hpp"

namespace tutti::transport::ofi {

// Added to the addresses that we hand out. Some providers count from zero, which the layers above take for none.
inline constexpr std::uint64_t kAddressBias = 4096;

// Memory that the device may reach until this is destroyed.
class Registration {
 public:
  static constexpr std::uint64_t kLocalAccess = FI_SEND | FI_RECV | FI_READ | FI_WRITE;
  static constexpr std::uint64_t kAllAccess = kLocalAccess | FI_REMOTE_READ | FI_REMOTE_WRITE;

  // Null, with the reason in errno, if the provider refuses. Some providers tie the memory to one endpoint.
  static std::unique_ptr<Registration> make(const Fabric& fabric, AddressRange range, std::uint64_t access,
                                            fid_ep* endpoint, const device::Gpu* gpu = nullptr);

  void* descriptor() const { return fi_mr_desc(region_.get()); }
  RemoteAddress remote_address(const std::byte* place) const;

 private:
  Owned<fid_mr> region_;
  std::uintptr_t origin_ = 0;  // what peers count addresses from
};

AddressRange range_of(Bytes memory);

// Registering costs far more than a transfer, so registrations outlive their use: up to a limit, and only while the
// kernel can tell us of any change to their memory. Any thread may use it.
class RegistrationCache {
 public:
  explicit RegistrationCache(const Fabric& fabric);

  void bind_to(fid_ep* endpoint) { endpoint_ = endpoint; }

  // Null if the memory cannot be registered, even with the cache emptied: it may be read-only, or too much to lock.
  std::shared_ptr<const Registration> acquire(const Buffer& memory);

 private:
  struct Entry {
    AddressRange range;
    std::shared_ptr<const Registration> registration;
  };
  using Entries = std::list<Entry>;

  // A GPU's allocation is registered whole, and known by its id.
  struct OnDevice {
    std::byte* base;
    std::shared_ptr<const Registration> registration;  // null if it cannot be
  };

  std::shared_ptr<const Registration> acquire_on_device(const Buffer& memory);
  void forget_freed_allocations();
  bool forget_changed_memory();
  std::shared_ptr<const Registration> find(AddressRange range);
  void keep(Entry entry);
  void forget(AddressRange range);
  void forget(Entries::iterator entry);

  const Fabric& fabric_;
  fid_ep* endpoint_ = nullptr;
  const std::size_t byte_limit_;

  std::mutex mutex_;
  MemoryWatch* watch_ = nullptr;
  std::uint64_t changes_seen_ = 0;
  Entries entries_;  // least recently used first; they never overlap
  std::map<std::uintptr_t, Entries::iterator> by_end_;
  std::size_t bytes_ = 0;
  std::map<std::pair<device::Gpu*, std::uint64_t>, OnDevice> on_devices_;
};

}  // namespace tutti::transport::ofi
