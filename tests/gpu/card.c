// A libfabric.so.1 whose provider has FI_HMEM. It passes all on to the real one, with the stand-in's device memory
// mapped a second time, and holds its caller to fi_mr(3): that memory needs a registration with its iface, and its
// descriptor.
#include <sys/mman.h>

#define TEST_NO_MAIN
#include "gpu.h"
#include "support/fabric_shim.h"

enum { MOST_REGIONS = 256 };
static struct Region {
  struct fid_mr* handle;
  char *on_device, *mapped;
  size_t size;
} regions[MOST_REGIONS];

static struct fi_ops_fabric real_fabric, own_fabric;
static struct fi_ops_domain real_domain, own_domain;
static struct fi_ops_mr real_mr, own_mr;
static struct fi_ops real_region, own_region;
static struct fi_ops_rma real_rma, own_rma;

static int close_region(struct fid* handle) {
  struct Region* region = regions;
  while (!region->handle || &region->handle->fid != handle) region++;
  munmap(region->mapped, region->size);
  region->handle = NULL;
  --*stand_in("registrations");
  return real_region.close(handle);
}

static int register_memory(struct fid* domain, const struct fi_mr_attr* wanted, uint64_t flags,
                           struct fid_mr** handle) {
  if (wanted->iface == FI_HMEM_SYSTEM) return real_mr.regattr(domain, wanted, flags, handle);
  if (wanted->iface != (is_hip() ? FI_HMEM_ROCR : FI_HMEM_CUDA)) return -FI_ENOSYS;
  if (*stand_in("card_refuses")) return -FI_EFAULT;
  void* (*map)(const void*, size_t);
  *(void**)&map = driver_symbol("stand_in_map_for_card");
  const struct iovec mapped = {map(wanted->mr_iov->iov_base, wanted->mr_iov->iov_len), wanted->mr_iov->iov_len};
  if (!mapped.iov_base) return -FI_EFAULT;
  struct fi_mr_attr on_host = *wanted;
  on_host.mr_iov = &mapped;
  on_host.iface = FI_HMEM_SYSTEM;
  CHECK_EQ(real_mr.regattr(domain, &on_host, flags, handle), 0);
  struct Region* region = regions;
  while (region->handle) region++;
  *region = (struct Region){*handle, wanted->mr_iov->iov_base, mapped.iov_base, mapped.iov_len};
  own_region = real_region = *(*handle)->fid.ops;
  own_region.close = close_region;
  (*handle)->fid.ops = &own_region;
  ++*stand_in("registrations");
  return 0;
}

static ssize_t read_memory(struct fid_ep* endpoint, const struct fi_msg_rma* wanted, uint64_t flags) {
  struct iovec local = *wanted->msg_iov;
  struct fi_msg_rma message = *wanted;
  message.msg_iov = &local;
  for (const struct Region* region = regions; region < regions + MOST_REGIONS; region++) {
    if (region->handle && fi_mr_desc(region->handle) == *wanted->desc)
      local.iov_base = region->mapped + ((char*)local.iov_base - region->on_device);
  }
  return real_rma.readmsg(endpoint, &message, flags);
}

// A copy, for the real provider.
static struct fi_info* without_devices(const struct fi_info* info) {
  struct fi_info* plain = fi_dupinfo(info);
  plain->caps &= ~FI_HMEM;
  plain->domain_attr->mr_mode &= ~FI_MR_HMEM;
  return plain;
}

static int open_endpoint(struct fid_domain* domain, struct fi_info* info, struct fid_ep** endpoint, void* context) {
  struct fi_info* plain = without_devices(info);
  CHECK_EQ(real_domain.endpoint(domain, plain, endpoint, context), 0);
  fi_freeinfo(plain);
  own_rma = real_rma = *(*endpoint)->rma;
  own_rma.readmsg = read_memory;
  (*endpoint)->rma = &own_rma;
  return 0;
}

static int open_domain(struct fid_fabric* fabric, struct fi_info* info, struct fid_domain** domain, void* context) {
  struct fi_info* plain = without_devices(info);
  CHECK_EQ(real_fabric.domain(fabric, plain, domain, context), 0);
  fi_freeinfo(plain);
  own_domain = real_domain = *(*domain)->ops;
  own_domain.endpoint = open_endpoint;
  (*domain)->ops = &own_domain;
  own_mr = real_mr = *(*domain)->mr;
  own_mr.regattr = register_memory;
  (*domain)->mr = &own_mr;
  return 0;
}

int fi_fabric(struct fi_fabric_attr* attr, struct fid_fabric** fabric, void* context) {
  CHECK_EQ(REAL(fi_fabric)(attr, fabric, context), 0);
  own_fabric = real_fabric = *(*fabric)->ops;
  own_fabric.domain = open_domain;
  (*fabric)->ops = &own_fabric;
  return 0;
}

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const struct fi_info* hints,
               struct fi_info** info) {
  struct fi_info* plain = without_devices(hints);
  const int result = REAL(fi_getinfo)(version, node, service, flags, plain, info);
  fi_freeinfo(plain);
  for (struct fi_info* each = result == 0 && (hints->caps & FI_HMEM) ? *info : NULL; each; each = each->next) {
    CHECK(hints->domain_attr->mr_mode & FI_MR_HMEM);
    each->caps |= FI_HMEM;
    each->domain_attr->mr_mode |= FI_MR_HMEM;
  }
  return result;
}
