#include "tools/check/ownership.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

#include "datatype/runs.hpp"
#include "tools/check/marks.hpp"

namespace tutti::tools::check {

void OwnedMemory::add(const Buffer& buffer, CallSite owner, std::vector<Lease>& leases) {
  for (const Run& run : list_stretches(buffer)) leases.push_back(owners_.add(run, owner));
}

const CallSite* OwnedMemory::find_owner(const Buffer& buffer) {
  if (owners_.size() == 0) return nullptr;
  for (const Run& run : list_stretches(buffer)) {
    if (const auto found = owners_.find(run, 1); !found.empty()) return &found[0]->second.value;
  }
  return nullptr;
}

std::uint64_t checksum(const Buffer& buffer, Count bytes) {
  if (buffer.is_on_device()) {
    std::vector<std::byte> on_host(std::min(bytes, buffer.size));
    copy(buffer, Buffer::of(on_host));
    return checksum(Buffer::of(on_host), bytes);
  }
  std::uint64_t sum = 0;
  for (RunCursor cursor{buffer, 0, std::min(bytes, buffer.size)}; const Run* run = cursor.next();) {
    const std::string_view piece{reinterpret_cast<const char*>(run->address(buffer)),
                                 static_cast<std::size_t>(run->length)};
    sum = sum * 31 + std::hash<std::string_view>{}(piece);
  }
  mark_written(Buffer::of(bytes_of(sum)));  // the memory need not have been initialized
  return sum;
}

}  // namespace tutti::tools::check
