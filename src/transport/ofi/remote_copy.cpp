#include "transport/ofi/remote_copy.hpp"

#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

namespace tutti::transport::ofi {

RemoteCopy::RemoteCopy(Owner& owner, const Route& route, const Request& request, RemoteAddress at, Completion& done)
    : completion{&done}, owner_{owner}, route_{route}, request_{request}, at_{at.address - kAddressBias, at.key} {
  const auto* get = std::get_if<Get>(&request);
  const Buffer memory = get ? get->to : Buffer::of(std::get<Put>(request).from);
  local_ = memory.data;
  left_ = memory.size;
  if (!route.fabric.needs(FI_MR_LOCAL) && !memory.is_on_device()) return;
  if (left_ > Slot::kSize || memory.is_on_device()) registration_ = route.cache.acquire(memory);
  is_copied_ = !registration_;
}

bool RemoteCopy::post() {
  if (piece_ != 0 || has_failed_ || !completion) return true;
  Slot* slot = route_.port.take_slot(*this);
  if (!slot) return false;
  piece_ = std::min(left_, is_copied_ ? Slot::kSize : route_.fabric.info().ep_attr->max_msg_size);
  const long result = post_memory(*slot);
  if (result == 0) return true;
  if (result != -FI_EAGAIN) {
    on_done(*slot, static_cast<int>(-result), 0);
    return true;
  }
  piece_ = 0;
  route_.port.release(*slot);
  return false;
}

long RemoteCopy::post_memory(Slot& slot) {
  const iovec local{is_copied_ ? slot.buffer : local_, piece_};
  void* descriptor = registration_ ? registration_->descriptor() : slot.descriptor;
  const fi_rma_iov remote{at_.address, piece_, at_.key};
  const fi_msg_rma message{&local, &descriptor, 1, route_.peer, &remote, 1, &slot, 0};
  if (std::holds_alternative<Get>(request_)) return fi_readmsg(route_.port.endpoint(), &message, FI_COMPLETION);
  if (is_copied_) std::memcpy(slot.buffer, local_, piece_);
  return fi_writemsg(route_.port.endpoint(), &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

void RemoteCopy::on_done(Slot& slot, int error, std::size_t /*size*/) {
  has_failed_ = error != 0;
  if (!has_failed_ && completion) {
    if (is_copied_ && std::holds_alternative<Get>(request_)) std::memcpy(local_, slot.buffer, piece_);
    local_ += piece_;
    at_.address += piece_;
    left_ -= piece_;
  }
  piece_ = 0;
  route_.port.release(slot);
  owner_.on_piece_done(*this, error);
}

}  // namespace tutti::transport::ofi
