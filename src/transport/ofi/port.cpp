#include "transport/ofi/port.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <charconv>

namespace tutti::transport::ofi {
namespace {

constexpr std::size_t kSlotsPerSlab = 32;
constexpr std::size_t kMostSlots = 1024;

}  // namespace

std::string Name::text() const {
  std::string text;
  for (const std::byte byte : Bytes{bytes}.first(size)) text += fmt::format("{:02x}", static_cast<unsigned>(byte));
  return text;
}

std::optional<Name> Name::parse(std::string_view text) {
  Name name{.size = text.size() / 2};
  if (text.empty() || text.size() % 2 != 0 || name.size >= name.bytes.size()) return std::nullopt;
  for (std::size_t i = 0; i < name.size; ++i) {
    std::uint8_t byte = 0;
    const char* digits = &text[2 * i];
    if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
    name.bytes[i] = std::byte{byte};
  }
  return name;
}

Port::Port(const Fabric& fabric) : fabric_{fabric}, inject_limit_{fabric.info().tx_attr->inject_size} {
  if (fabric.info().ep_attr->max_msg_size < Slot::kSize) fabric.check(-FI_EMSGSIZE, "carry a frame");
  fi_av_attr address_attributes{.type = fabric.info().domain_attr->av_type};
  fid_av* addresses = nullptr;
  fabric.check(fi_av_open(fabric.domain(), &address_attributes, &addresses, nullptr), "open an address vector");
  addresses_.reset(addresses);
  const bool has_descriptor = open_queue();

  fid_ep* endpoint = nullptr;
  fabric.check(fi_endpoint(fabric.domain(), &fabric.info(), &endpoint, nullptr), "open an endpoint");
  endpoint_.reset(endpoint);
  fabric.check(fi_ep_bind(endpoint, &addresses->fid, 0), "bind an address vector");
  fabric.check(fi_ep_bind(endpoint, &queue_->fid, FI_TRANSMIT | FI_RECV), "bind a completion queue");
  fabric.check(fi_enable(endpoint), "enable an endpoint");
  // usNIC tells it only once the queue is bound.
  if (!has_descriptor || fi_control(&queue_->fid, FI_GETWAIT, &wait_descriptor_) != 0) wait_descriptor_ = -1;

  std::size_t size = name_.bytes.size() - 1;  // a name that is a string stays terminated
  fabric.check(fi_getname(&endpoint->fid, name_.bytes.data(), &size), "name an endpoint");
  name_.size = size;

  while (free_.size() <= kReceives) fabric.check(add_slots() ? 0 : -FI_ENOMEM, "register buffers");
  while (unposted_.size() < kReceives) unposted_.push_back(take_slot(*this));
  post_receives();
  close_at_exit(endpoint, reinterpret_cast<const char*>(name_.bytes.data()));
}

// Returns whether it has a descriptor to sleep on.
bool Port::open_queue() {
  fi_cq_attr attributes{.size = kMostSlots, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
  fid_cq* queue = nullptr;
  const bool has_descriptor =
      fabric_.has_cheap_waits() && fi_cq_open(fabric_.domain(), &attributes, &queue, nullptr) == 0;
  if (!has_descriptor) {
    attributes.wait_obj = FI_WAIT_NONE;
    fabric_.check(fi_cq_open(fabric_.domain(), &attributes, &queue, nullptr), "open a completion queue");
  }
  queue_.reset(queue);
  return has_descriptor;
}

std::optional<fi_addr_t> Port::insert(const Name& name) {
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  if (fi_av_insert(addresses_.get(), name.bytes.data(), 1, &address, 0, nullptr) != 1) return std::nullopt;
  return address;
}

bool Port::add_slots() {
  constexpr std::size_t kSlabSize = kSlotsPerSlab * Slot::kSize;
  if (slots_.size() >= kMostSlots) return false;
  Slab slab{std::unique_ptr<std::byte[]>{new std::byte[kSlabSize]}};
  if (fabric_.needs(FI_MR_LOCAL)) {
    slab.registration =
        Registration::make(fabric_, range_of({slab.memory.get(), kSlabSize}), Registration::kLocalAccess, endpoint());
    if (!slab.registration) return false;
  }
  void* descriptor = slab.registration ? slab.registration->descriptor() : nullptr;
  for (std::size_t i = 0; i < kSlotsPerSlab; ++i) {
    release(slots_.emplace_back(Slot{.buffer = &slab.memory[i * Slot::kSize], .descriptor = descriptor}));
  }
  slabs_.push_back(std::move(slab));
  return true;
}

Slot* Port::take_slot(Slot::Owner& owner) {
  if (free_.empty() && !add_slots()) return nullptr;
  Slot* slot = free_.back();
  free_.pop_back();
  slot->owner = &owner;
  return slot;
}

long Port::send(Slot& slot, std::size_t size, fi_addr_t to, std::uint64_t flags) {
  const iovec piece{slot.buffer, size};
  const fi_msg message{.msg_iov = &piece, .desc = &slot.descriptor, .iov_count = 1, .addr = to, .context = &slot};
  return fi_sendmsg(endpoint(), &message, FI_COMPLETION | flags);
}

void Port::post_receives() {
  for (; !unposted_.empty(); unposted_.pop_back()) {
    Slot* slot = unposted_.back();
    if (fi_recv(endpoint(), slot->buffer, Slot::kSize, slot->descriptor, FI_ADDR_UNSPEC, slot) != 0) return;
  }
}

// A receive that failed, as a stranger's long message makes it, is just posted again.
void Port::on_done(Slot& slot, int error, std::size_t size) {
  if (error == 0) receiver_->on_message({slot.buffer, std::min(size, Slot::kSize)});
  unposted_.push_back(&slot);
}

bool Port::poll() {
  // Those of the last poll: by now the program has sent its answer.
  post_receives();
  std::array<fi_cq_msg_entry, 16> entries;
  const long count = fi_cq_read(queue_.get(), entries.data(), entries.size());
  if (count <= 0) return count == -FI_EAVAIL && take_error();
  for (const fi_cq_msg_entry& entry : std::span{entries}.first(count)) {
    if (auto* slot = static_cast<Slot*>(entry.op_context)) slot->owner->on_done(*slot, 0, entry.len);
  }
  return true;
}

bool Port::take_error() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(queue_.get(), &entry, 0) != 1) return false;
  if (auto* slot = static_cast<Slot*>(entry.op_context)) slot->owner->on_done(*slot, entry.err ? entry.err : FI_EIO, 0);
  return true;
}

bool Port::try_wait() {
  post_receives();
  fid* queue = &queue_->fid;
  return wait_descriptor_ < 0 || fi_trywait(fabric_.fabric(), &queue, 1) != -FI_EAGAIN;
}

}  // namespace tutti::transport::ofi
