// A libfabric.so.1 that offers $STAND_IN_CARDS cards of the provider $FI_PROVIDER, all on the real one's tcp. It is as
// particular about libfabric's variables as that provider's source is. Card $STAND_IN_DEAD_CARD leads nowhere.
// As an endpoint closes, it prints its card and how many bytes it has read from other processes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fabric_shim.h"

enum { MOST = 16 };
static struct fi_info* plain;
static char provider[32];
static int has_monitor, has_cache, has_efa_shm, universe;

static struct Endpoint {
  struct fid* handle;
  int card;
  size_t bytes_read;
} endpoints[MOST];

static struct fi_ops_fabric real_fabric, own_fabric;
static struct fi_ops_domain real_domain, own_domain;
static struct fi_ops real_life, own_life;
static struct fi_ops_msg real_messages, own_messages;
static struct fi_ops_rma real_rma, own_rma;

static int number(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static int is(const char* name) { return strcmp(provider, name) == 0; }

static struct Endpoint* find(struct fid* handle) {
  struct Endpoint* endpoint = endpoints;
  while (endpoint->handle != handle) endpoint++;
  return endpoint;
}

static int close_endpoint(struct fid* handle) {
  printf("card %d read %zu\n", find(handle)->card, find(handle)->bytes_read);
  return real_life.close(handle);
}

static ssize_t send_message(struct fid_ep* endpoint, const struct fi_msg* message, uint64_t flags) {
  if (find(&endpoint->fid)->card == number("STAND_IN_DEAD_CARD", -1)) return -FI_EAGAIN;
  return real_messages.sendmsg(endpoint, message, flags);
}

static ssize_t read_memory(struct fid_ep* endpoint, const struct fi_msg_rma* message, uint64_t flags) {
  const ssize_t result = real_rma.readmsg(endpoint, message, flags);
  if (result == 0) find(&endpoint->fid)->bytes_read += message->msg_iov->iov_len;
  return result;
}

static int open_endpoint(struct fid_domain* domain, struct fi_info* info, struct fid_ep** endpoint, void* context) {
  // fi_opx_tid_cache.c, cxip_iomm.c, efa_shm.c and rxm_ep.c. Only the first refuses; the others do harm.
  if (((is("opx") || is("cxi")) && (!has_monitor || !has_cache)) || (is("efa") && has_efa_shm)) return -FI_ENOSYS;
  if (is("verbs;ofi_rxm") && (universe > 128 || (number("PMI_SIZE", 1) > 128 && !number("FI_OFI_RXM_USE_SRX", 0))))
    return -FI_EINVAL;
  const int result = real_domain.endpoint(domain, plain, endpoint, context);
  if (result != 0) return result;
  *find(NULL) = (struct Endpoint){&(*endpoint)->fid, atoi(info->domain_attr->name + strlen("card")), 0};
  own_life = real_life = *(*endpoint)->fid.ops, own_life.close = close_endpoint, (*endpoint)->fid.ops = &own_life;
  own_messages = real_messages = *(*endpoint)->msg, own_messages.sendmsg = send_message,
  (*endpoint)->msg = &own_messages;
  own_rma = real_rma = *(*endpoint)->rma, own_rma.readmsg = read_memory, (*endpoint)->rma = &own_rma;
  return 0;
}

static int open_domain(struct fid_fabric* fabric, struct fi_info* info, struct fid_domain** domain, void* context) {
  (void)info;
  const int result = real_fabric.domain(fabric, plain, domain, context);
  if (result == 0)
    own_domain = real_domain = *(*domain)->ops, own_domain.endpoint = open_endpoint, (*domain)->ops = &own_domain;
  return result;
}

int fi_fabric(struct fi_fabric_attr* attr, struct fid_fabric** fabric, void* context) {
  (void)attr;
  const int result = REAL(fi_fabric)(plain->fabric_attr, fabric, context);
  if (result == 0)
    own_fabric = real_fabric = *(*fabric)->ops, own_fabric.domain = open_domain, (*fabric)->ops = &own_fabric;
  return result;
}

static void rename_to(char** name, const char* text) {
  free(*name);
  *name = strdup(text);
}

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const struct fi_info* hints,
               struct fi_info** info) {
  if (!plain) {
    const char* monitor = getenv("FI_MR_CACHE_MONITOR");
    has_monitor = !monitor || strcmp(monitor, "disabled") != 0;
    has_cache = number("FI_MR_CACHE_MAX_COUNT", 1);
    has_efa_shm = number("FI_EFA_ENABLE_SHM_TRANSFER", 1);
    universe = number("FI_UNIVERSE_SIZE", 1024);
    snprintf(provider, sizeof provider, "%s", getenv("FI_PROVIDER"));
    setenv("FI_PROVIDER", "tcp", 1);
    if (REAL(fi_getinfo)(version, node, service, flags, hints, &plain) != 0) return -FI_ENODATA;
  }
  for (int card = 0; card < number("STAND_IN_CARDS", 1); card++, info = &(*info)->next) {
    char name[32];
    snprintf(name, sizeof name, "card%d", card);
    *info = fi_dupinfo(plain);
    rename_to(&(*info)->domain_attr->name, name);
    rename_to(&(*info)->fabric_attr->prov_name, provider);
  }
  return 0;
}
