#pragma once

#include <array>
#include <mutex>
#include <set>
#include <vector>

#include "object/context.hpp"
#include "transport/mailbox.hpp"
#include "transport/patience.hpp"
#include "transport/tcp/address.hpp"
#include "transport/transport.hpp"

namespace tutti::transport::tcp {

// A connection whose caller has proved itself, and awaits the verdict.
struct IncomingCall {
  ProcessId caller;
  os::Descriptor socket;
};

// What the lanes of one process share. Any thread may use it.
class Site {
 public:
  Site(const bootstrap::Job& job, const Patience& limits)
      : self{job.id, job.rank},
        host_name{job.host_name},
        secret{job.secret},
        interfaces{list_interfaces()},
        patience{limits} {}

  // Addresses at which some peer has been reached. They are tried first, and their silence is no firewall's.
  void remember(const Ip& ip) {
    const std::lock_guard hold{mutex_};
    reached_.insert(ip);
  }
  bool has_reached(const Ip& ip) {
    const std::lock_guard hold{mutex_};
    return reached_.contains(ip);
  }

  // True from the second time that it is asked.
  bool has_called(const Ip& ip) {
    const std::lock_guard hold{mutex_};
    return !called_.insert(ip).second;
  }

  const ProcessId self;
  const std::string host_name;
  const bootstrap::Secret secret;
  const std::vector<Interface> interfaces;
  const Patience patience;
  std::array<Mailbox<IncomingCall>, kLanes> calls;

 private:
  std::mutex mutex_;
  std::set<Ip> reached_;
  std::set<Ip> called_;
};

}  // namespace tutti::transport::tcp
