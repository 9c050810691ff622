// The checker's record of one send, receive or collective, from its call until the program has seen it complete.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tools/check/clock.hpp"
#include "tools/check/data.hpp"
#include "tools/check/ownership.hpp"

namespace tutti::tools::check {

// Guards every operation. Take it after a lane's lock, never before.
inline constinit std::mutex operations_mutex;

class Operation : public std::enable_shared_from_this<Operation> {
 public:
  explicit Operation(CallSite call) : site{call} {}

  // While its call is being made; only these take the mutex themselves. Each reports a buffer that a pending request
  // owns.
  void add_access(const Data& data, bool writes);
  void set_sent(const Data& data);
  void set_received(const Data& data);
  // Only the types of a partitioned transfer count at first, since the program fills and reads it piece by piece.
  void set_partitioned(const Data& whole, Count partition_count, bool sends);
  void own_partition(int partition);

  // From now on, and until `release`, the program must leave the buffers alone.
  void own(bool is_restart);
  void release();
  // The library is about to write the received data, or has done so.
  void set_landing(bool landing);
  // Of the start of each buffer that it writes, while it owns them.
  std::uint64_t sum_of_written_buffers() const;
  void report_change(std::string_view which) const;

  const CallSite site;
  Data sent;
  Data received;
  std::optional<engine::Event> posted_send;
  Clock senders;  // which the program comes after once it has seen the operation complete
  bool outlasts_call = false;
  bool is_collective = false;
  bool is_one_sided = false;
  bool is_partitioned = false;
  // As the program finds its request complete, under no lock.
  std::function<void()> on_completion;

 private:
  void report_conflicts(const Access& access, CallSite user) const;
  std::uint64_t sum_of_read_buffers() const;
  void guard_received();
  void unguard_received();

  Ref<const Datatype> sent_type_;
  Ref<const Datatype> received_type_;
  std::vector<Access> accesses_;
  std::array<std::vector<OwnedMemory::Lease>, 2> leases_;  // by Access::writes
  Count partition_count_ = 0;
  std::vector<std::shared_ptr<Operation>> partitions_;
  bool is_owner_ = false;
  bool is_landing_ = false;
  std::optional<std::uint64_t> read_sum_;
  std::optional<std::uint64_t> guarded_sum_;  // while the receive buffer is hidden
};

}  // namespace tutti::tools::check
