#include "onesided/attachments.hpp"

#include "base/error.hpp"
#include "datatype/runs.hpp"

namespace tutti::onesided {

template <class Edit>
void Attachments::change(Signpost& signpost, Edit edit) {
  ++signpost.version_;
  fence_stores();
  edit();
  signpost.table_at_ = block_.offset();
  signpost.count_ = static_cast<Count>(count_);
  ++signpost.version_;
}

void Attachments::attach(MutableBytes memory, Signpost& signpost) {
  const Attachment added{Interval::of(memory), HostBlock::offset_of(memory),
                         Buffer::of(memory).classified().is_on_device()};
  const std::lock_guard hold{guard_};
  if (memory.empty()) {
    empty_.insert(added.addresses.begin);
    return;
  }
  const auto below = Attachment::last_from(table(), added.addresses.end - 1);
  if (below != table().end() && below->addresses.overlaps(added.addresses)) {
    fail(ErrorClass::rma_attach, "The {} bytes at {:#x} overlap the {} bytes attached at {:#x}. Detach those first.",
         memory.size(), added.addresses.begin, below->addresses.size(), below->addresses.begin);
  }
  const Count index = below == table().end() ? 0 : below - table().begin() + 1;
  const auto needed = static_cast<Count>((count_ + 1) * sizeof(Attachment));
  HostBlock larger = needed > block_.size() ? HostBlock::allocate(2 * needed) : HostBlock{};
  change(signpost, [&] {
    if (larger.data()) {
      std::ranges::copy(table(), reinterpret_cast<Attachment*>(larger.data()));
      std::swap(block_, larger);
    }
    std::copy_backward(entries() + index, entries() + count_, entries() + count_ + 1);
    entries()[index] = added;
    ++count_;
  });
}

void Attachments::detach(const void* base, Signpost& signpost) {
  const auto address = reinterpret_cast<std::intptr_t>(base);
  const std::lock_guard hold{guard_};
  if (empty_.extract(address)) return;
  const auto found = Attachment::last_from(table(), address);
  if (found == table().end() || found->addresses.begin != address) {
    fail(ErrorClass::base, "No memory is attached at {}. Pass the address that was attached.", base);
  }
  change(signpost, [&] {
    std::copy(found + 1, table().end(), entries() + (found - table().begin()));
    --count_;
  });
}

bool Attachments::hold(Interval addresses) const {
  // Regions that touch count as one.
  for (auto region = Attachment::last_from(table(), addresses.begin);
       region != table().end() && region->addresses.begin <= addresses.begin; ++region) {
    addresses.begin = std::max(addresses.begin, region->addresses.end);
    if (addresses.begin >= addresses.end) return true;
  }
  return false;
}

bool Attachments::hold(const Place& place) const {
  const std::lock_guard guard{guard_};
  if (hold(place.bounds())) return true;
  // A datatype may step from one region to another.
  const Buffer buffer = place.at(0);
  for (RunCursor cursor{buffer}; const Run* run = cursor.next();) {
    if (!hold(Place{run->address(buffer), run->length}.bounds())) return false;
  }
  return true;
}

Interval Attachments::region_on_host(Count address) const {
  const std::lock_guard guard{guard_};
  const auto region = Attachment::last_from(table(), address);
  return region == table().end() || region->is_on_device ? Interval{} : region->addresses;
}

}  // namespace tutti::onesided
