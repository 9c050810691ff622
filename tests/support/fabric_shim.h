// For a libfabric.so.1 that passes calls on to the real one. Its one source file includes this.
#pragma once

#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#define REAL(function) (__extension__(__typeof__(&(function))) dlsym(dlopen(REAL_LIBFABRIC, RTLD_NOW), #function))

// NOLINTBEGIN(misc-definitions-in-headers)
struct fi_info* fi_dupinfo(const struct fi_info* info) {
  return REAL(fi_dupinfo)(info);
}
void fi_freeinfo(struct fi_info* info) { REAL(fi_freeinfo)(info); }
const char* fi_strerror(int errnum) { return REAL(fi_strerror)(errnum); }
// NOLINTEND(misc-definitions-in-headers)
