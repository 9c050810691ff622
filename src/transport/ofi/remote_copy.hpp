#pragma once

#include <variant>

#include "transport/ofi/port.hpp"

namespace tutti::transport::ofi {

// A get or put on its way. It goes in pieces where the provider limits their size, and through a slot's
// buffer where the provider wants local memory registered and this is too short to be worth it, or cannot be.
class RemoteCopy final : private Slot::Owner {
 public:
  struct Get {
    Buffer to;
  };
  struct Put {
    Bytes from;
  };
  using Request = std::variant<Get, Put>;

  struct Route {
    const Fabric& fabric;
    RegistrationCache& cache;
    Port& port;
    fi_addr_t peer;
  };

  class Owner {
   public:
    // After each piece. `error` is zero or libfabric's number.
    virtual void on_piece_done(RemoteCopy& transfer, int error) = 0;

   protected:
    ~Owner() = default;
  };

  RemoteCopy(Owner& owner, const Route& route, const Request& request, RemoteAddress at, Completion& done);

  bool is_finished() const { return left_ == 0; }
  // Starts the next piece, unless one is out. False means that the provider has no room; try again after a poll.
  bool post();

  Completion* completion;  // null once nobody waits for it

 private:
  long post_memory(Slot& slot);
  void on_done(Slot& slot, int error, std::size_t size) override;

  Owner& owner_;
  const Route route_;
  const Request request_;
  RemoteAddress at_;
  std::byte* local_ = nullptr;
  std::size_t left_ = 0;
  std::size_t piece_ = 0;  // the size of the one that is out
  bool is_copied_ = false;
  bool has_failed_ = false;
  std::shared_ptr<const Registration> registration_;
};

}  // namespace tutti::transport::ofi
