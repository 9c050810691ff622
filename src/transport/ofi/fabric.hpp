#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bootstrap/bootstrap.hpp"

namespace tutti::transport::ofi {

struct FreeInfo {
  void operator()(fi_info* info) const;
};
using Info = std::unique_ptr<fi_info, FreeInfo>;

struct Close {
  void operator()(auto* object) const { fi_close(&object->fid); }
};
template <class Object>
using Owned = std::unique_ptr<Object, Close>;

// Loads libfabric on the first call. The best provider comes first.
std::vector<Info> find_providers(const bootstrap::Job& job, bool software_too);

// Puts first this rank's share of the best provider's cards on one fabric, and returns how many they are.
std::size_t bring_own_cards_forward(const bootstrap::Job& job, std::vector<Info>& found);

// Takes libfabric's negative results as well as its positive error numbers.
std::string error_text(long error);

// One provider's device, opened for all of a process's lanes. Any thread may use it.
class Fabric {
 public:
  explicit Fabric(Info info);

  fi_info& info() const { return *info_; }
  fid_fabric* fabric() const { return fabric_.get(); }
  fid_domain* domain() const { return domain_.get(); }

  std::string_view provider() const { return info_->fabric_attr->prov_name; }
  std::string describe() const;

  bool has_rma() const { return (info_->caps & FI_RMA) != 0; }
  bool reaches_devices() const { return (info_->caps & FI_HMEM) != 0; }
  // Only one userfaultfd can watch a mapping, so ours must then keep away.
  bool caches_registrations() const { return provider() == "cxi" || provider() == "opx"; }
  // A descriptor to sleep on makes this one wake nested epoll sets for every packet, asleep or not.
  bool has_cheap_waits() const { return provider() != "tcp;ofi_rxm"; }
  bool needs(int registration_mode) const { return (info_->domain_attr->mr_mode & registration_mode) != 0; }

  // Fails if libfabric's result is an error.
  void check(long result, std::string_view action) const;

 private:
  Info info_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
};

// A lane lasts as long as its process, but some providers must be told of its end. One thread at a time may call these.
void close_at_exit(fid_ep* endpoint, std::string_view name);
void forget_endpoint(fid_ep* endpoint);

// libfabric takes itself apart when the process exits, while our watcher thread may still be polling.
// Hold one of these around what that thread does, and do nothing if it is false.
class Visit {
 public:
  explicit Visit(int lane);
  Visit(const Visit&) = delete;
  ~Visit();
  explicit operator bool() const;

 private:
  int lane_;
};

}  // namespace tutti::transport::ofi
