#pragma once

#include <rdma/fi_endpoint.h>

#include <array>
#include <deque>
#include <optional>

#include "transport/ofi/registration.hpp"

namespace tutti::transport::ofi {

// What a provider calls an endpoint.
struct Name {
  std::uint64_t size = 0;
  std::array<std::byte, 120> bytes{};

  std::string text() const;
  static std::optional<Name> parse(std::string_view text);
};

// One operation in the provider's hands, with a registered buffer.
struct Slot {
  static constexpr std::size_t kSize = 8 << 10;

  class Owner {
   public:
    // `error` is zero or libfabric's number, and `size` is of a received message. The slot is the owner's to release.
    virtual void on_done(Slot& slot, int error, std::size_t size) = 0;

   protected:
    ~Owner() = default;
  };

  fi_context2 context;  // the provider's scratch space; first, so that a completion leads back here
  Owner* owner = nullptr;
  std::byte* buffer = nullptr;
  void* descriptor = nullptr;
};

// A libfabric endpoint with its completion queue, its peers' addresses and its buffers. Each lane has one.
class Port final : private Slot::Owner {
 public:
  class Receiver {
   public:
    virtual void on_message(Bytes message) = 0;

   protected:
    ~Receiver() = default;
  };

  explicit Port(const Fabric& fabric);
  ~Port() { forget_endpoint(endpoint()); }

  void deliver_to(Receiver& receiver) { receiver_ = &receiver; }
  fid_ep* endpoint() const { return endpoint_.get(); }
  const Name& name() const { return name_; }
  std::optional<fi_addr_t> insert(const Name& name);

  // Null if none is free just now.
  Slot* take_slot(Slot::Owner& owner);
  void release(Slot& slot) { free_.push_back(&slot); }
  bool has_slots_out() const { return free_.size() + kReceives < slots_.size(); }

  // These return libfabric's result. An injected message needs no slot, and has no completion.
  std::size_t inject_limit() const { return inject_limit_; }
  long inject(Bytes message, fi_addr_t to) { return fi_inject(endpoint(), message.data(), message.size(), to); }
  long send(Slot& slot, std::size_t size, fi_addr_t to, std::uint64_t flags = 0);

  // Hands out completions and messages. True if there were any.
  bool poll();

  // -1 if the provider has none.
  int wait_descriptor() const { return wait_descriptor_; }
  // Whether it is safe to sleep on that.
  bool try_wait();

 private:
  static constexpr std::size_t kReceives = 64;

  bool open_queue();
  bool add_slots();
  void post_receives();
  bool take_error();
  void on_done(Slot& slot, int error, std::size_t size) override;

  struct Slab {
    std::unique_ptr<std::byte[]> memory;
    std::unique_ptr<Registration> registration;
  };

  const Fabric& fabric_;
  Receiver* receiver_ = nullptr;
  std::size_t inject_limit_;
  std::deque<Slot> slots_;
  std::vector<Slot*> free_;
  std::vector<Slot*> unposted_;  // receives that the provider has yet to take
  std::vector<Slab> slabs_;

  // The endpoint closes first, so that the provider is done with all of the above.
  Owned<fid_av> addresses_;
  Owned<fid_cq> queue_;
  Owned<fid_ep> endpoint_;
  int wait_descriptor_ = -1;
  Name name_;
};

}  // namespace tutti::transport::ofi
