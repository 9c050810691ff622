#pragma once

#include <algorithm>
#include <mutex>
#include <set>

#include "onesided/atomics.hpp"
#include "onesided/host_block.hpp"
#include "onesided/place.hpp"

namespace tutti::onesided {

struct Attachment {
  Interval addresses;
  std::uint64_t shared_at = 0;  // where it starts in the host's memory, if it lies there
  bool is_on_device = false;    // and so only its owner reaches it

  // The last of a sorted table that starts at or below the address, or else the table's end.
  static auto last_from(std::span<const Attachment> table, Count address) {
    const auto above = std::ranges::partition_point(table, [&](auto& one) { return one.addresses.begin <= address; });
    return above == table.begin() ? table.end() : above - 1;
  }
};

// The regions of a dynamic segment, in a sorted table that the host's other ranks read too.
class Attachments {
 public:
  // Tells them where the table is. It lies in the host's memory, and is valid as zeros.
  class alignas(kCacheLine) Signpost {
   public:
    // The one region that has all those addresses. Empty also if the table is changing: a message will then find out.
    template <class View>
    std::optional<Attachment> find(Interval addresses, View view) const {
      const std::uint64_t version = version_.load(std::memory_order_acquire);
      const std::uint64_t at = table_at_.load(std::memory_order_acquire);
      const Count count = count_.load(std::memory_order_acquire);
      if (version % 2 != 0 || count == 0 || version_ != version) return std::nullopt;
      const std::span<const Attachment> table{reinterpret_cast<Attachment*>(view(at, count * sizeof(Attachment))),
                                              static_cast<std::size_t>(count)};
      const auto candidate = Attachment::last_from(table, addresses.begin);
      const Attachment found = candidate == table.end() ? Attachment{} : *candidate;
      fence_loads();
      return version_ == version && found.addresses.contains(addresses) ? std::optional{found} : std::nullopt;
    }

   private:
    friend class Attachments;

    std::atomic<std::uint64_t> version_;  // odd during a change
    std::atomic<std::uint64_t> table_at_;
    std::atomic<Count> count_;
  };

  // These fail with rma_attach, and with base.
  void attach(MutableBytes memory, Signpost& signpost);
  void detach(const void* base, Signpost& signpost);

  bool hold(const Place& place) const;
  // The region that may have this address; empty if that is a device's.
  Interval region_on_host(Count address) const;

 private:
  template <class Edit>
  void change(Signpost& signpost, Edit edit);
  std::span<const Attachment> table() const { return {entries(), count_}; }
  Attachment* entries() const { return reinterpret_cast<Attachment*>(block_.data()); }
  bool hold(Interval addresses) const;

  mutable std::mutex guard_;
  HostBlock block_;
  std::size_t count_ = 0;
  std::multiset<Count> empty_;  // the addresses of regions with no bytes
};

}  // namespace tutti::onesided
