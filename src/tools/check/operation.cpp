#include "tools/check/operation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/call.hpp"
#include "base/immortal.hpp"
#include "datatype/on_device.hpp"
#include "tools/check/buffers.hpp"
#include "tools/check/findings.hpp"
#include "tools/check/marks.hpp"

namespace tutti::tools::check {
namespace {

// Programs post receives far larger than their messages, so only the start of one is summed.
constexpr Count kSummedOfReceive = 64 << 10;

// By Access::writes.
Immortal<std::array<OwnedMemory, 2>> owned_memory;

bool is_usable(const Data& data) { return data.is_valid() && (data.base || data.type->true_lower_bound() != 0); }

// It is a warning because the work may be on other memory. The driver shows no stream but the default one.
void warn_if_gpu_is_busy(const Buffer& sent, CallSite site) {
  if (!sent.is_on_device() || !datatype::gpu_of(sent).has_work_queued()) return;
  report_warning(Origin::of(site), {}, "the buffer's GPU still has work queued",
                 fmt::format("A kernel on {} may still be writing what this call sends.\nSynchronize its stream first.",
                             datatype::gpu_of(sent).describe()));
}

}  // namespace

void Operation::add_access(const Data& data, bool writes) {
  const Buffer buffer = is_usable(data) ? data.buffer() : Buffer{};
  if (buffer.size == 0) return;
  if (is_checking && writes) check_no_overlap(buffer, site);
  if (is_checking) check_within_block(buffer, site);
  const std::lock_guard hold{operations_mutex};
  report_conflicts(accesses_.emplace_back(Access{buffer, writes, buffer.layout}), site);
}

void Operation::set_sent(const Data& data) {
  sent = data;
  sent_type_ = data.type;
  if (is_checking && is_usable(data)) warn_if_gpu_is_busy(data.buffer(), site);
  add_access(data, false);
}

void Operation::set_received(const Data& data) {
  received = data;
  received_type_ = data.type;
  add_access(data, true);
}

void Operation::set_partitioned(const Data& whole, Count partition_count, bool sends) {
  is_partitioned = true;
  partition_count_ = partition_count;
  (sends ? sent : received) = whole;
  (sends ? sent_type_ : received_type_) = whole.type;
  if (!sends) add_access(whole, true);
}

void Operation::own_partition(int partition) {
  if (!is_usable(sent) || partition < 0 || partition * partition_count_ >= sent.count) return;
  const auto part = std::make_shared<Operation>(current_site());
  const auto start = reinterpret_cast<std::uintptr_t>(sent.base) + partition * partition_count_ * sent.type->extent();
  part->set_sent({reinterpret_cast<const void*>(start), partition_count_, sent.type});
  const std::lock_guard hold{operations_mutex};
  partitions_.emplace_back(part)->own(false);
}

void Operation::report_conflicts(const Access& access, CallSite user) const {
  // A persistent request has no hold on its buffers before it is started.
  if (std::string_view{user.name}.find("_init") != std::string_view::npos) return;
  require_addressable(access.buffer);
  if (!is_checking) return;
  for (const bool owner_writes : {true, false}) {
    const CallSite* owner =
        owner_writes || access.writes ? (*owned_memory)[owner_writes].find_owner(access.buffer) : nullptr;
    if (!owner) continue;
    const Origin other = Origin::of(*owner);
    report_error(Origin::of(user), other, "the buffer belongs to a pending request",
                 fmt::format("This call {} memory that {} still {}.\nComplete that first, or use another buffer.",
                             access.writes ? "writes" : "reads", other.describe(), owner_writes ? "writes" : "reads"));
  }
}

void Operation::own(bool is_restart) {
  if (is_owner_) return;
  if (is_restart) {
    for (const Access& access : accesses_) report_conflicts(access, current_site());
  }
  is_owner_ = true;
  if (is_checking) {
    for (const Access& access : accesses_)
      (*owned_memory)[access.writes].add(access.buffer, site, leases_[access.writes]);
    // Where one buffer is both read and written, a change proves nothing.
    const bool is_in_place = std::any_of(accesses_.begin(), accesses_.end(), [](const Access& access) {
      return !access.writes && (*owned_memory)[1].find_owner(access.buffer);
    });
    if (!is_in_place) read_sum_ = sum_of_read_buffers();
  }
  guard_received();
}

void Operation::release() {
  for (const auto& partition : std::exchange(partitions_, {})) partition->release();
  if (!std::exchange(is_owner_, false)) return;
  unguard_received();
  for (const Access& access : accesses_) {
    if (!access.writes) require_addressable(access.buffer);
  }
  if (read_sum_ && *read_sum_ != sum_of_read_buffers()) report_change("send");
  read_sum_.reset();
  for (const bool writes : {false, true}) {
    for (const OwnedMemory::Lease lease : std::exchange(leases_[writes], {})) (*owned_memory)[writes].remove(lease);
  }
}

void Operation::set_landing(bool landing) {
  is_landing_ = landing;
  landing ? unguard_received() : guard_received();
}

std::uint64_t Operation::sum_of_read_buffers() const {
  std::uint64_t sum = 0;
  for (const Access& access : accesses_) {
    if (!access.writes) sum += checksum(access.buffer, INT64_MAX);
  }
  return sum;
}

std::uint64_t Operation::sum_of_written_buffers() const {
  constexpr Count kSummedBytes = 4 << 10;
  constexpr std::size_t kSummedBlocks = 16;
  std::uint64_t sum = 0;
  std::size_t blocks = 0;
  for (const Access& access : accesses_) {
    if (access.writes && !access.buffer.is_on_device() && ++blocks <= kSummedBlocks)
      sum += checksum(access.buffer, kSummedBytes);
  }
  return sum;
}

void Operation::guard_received() {
  if (!is_owner_ || is_partitioned || is_landing_ || guarded_sum_ || !is_usable(received)) return;
  guarded_sum_ = is_checking ? checksum(received.buffer(), kSummedOfReceive) : 0;
  hide(received.buffer());
}

void Operation::unguard_received() {
  if (!guarded_sum_) return;
  reveal(received.buffer());
  if (is_checking && *guarded_sum_ != checksum(received.buffer(), kSummedOfReceive)) report_change("receive");
  guarded_sum_.reset();
}

void Operation::report_change(std::string_view which) const {
  if (is_one_sided) {
    return report_error(Origin::of(site), {}, "the origin buffer was changed before the access was complete",
                        "Leave the buffer alone until a flush, a wait or the end of the epoch.");
  }
  report_error(Origin::of(site), {}, fmt::format("the {} buffer was changed while its request was pending", which),
               "Leave the buffer alone until a wait or test says that the request is complete.");
}

}  // namespace tutti::tools::check
