// What Tutti keeps on one device, and the work that it does there. Any thread may use it, whatever its current context.
#pragma once

#include <bit>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/types.hpp"
#include "device/driver.hpp"

namespace tutti::device {

// One of the program's allocations, or of ours. No other ever has its id, though one may have its address.
struct Allocation {
  std::uint64_t id;
  std::byte* base;
  std::size_t size;
};

class Gpu {
 public:
  static constexpr int kMost = 240;
  static Gpu& numbered(int number);

  Gpu(Driver& owner, Home place, int index) : driver{owner}, home{place}, number{index} {}

  // Memory of ours, which goes back to a pool.
  class Block {
   public:
    Block() = default;
    Block(Block&& other) noexcept { swap(other); }
    Block& operator=(Block other) noexcept {
      swap(other);
      return *this;
    }
    ~Block();

    std::byte* data() const { return data_; }

   private:
    friend class Gpu;
    void swap(Block& other) noexcept;

    Gpu* gpu_ = nullptr;
    std::byte* data_ = nullptr;
    Count size_ = 0;
    bool is_pinned_ = false;
    std::uint64_t incarnation_ = 0;
  };
  static constexpr Count kPinnedSize = 512 << 10;
  // These are empty if the driver has no memory left.
  Block pinned_block() { return take_block(kPinnedSize, true); }
  Block device_block(Count size);
  // The same for what no peer or card will reach.
  Block private_block(Count size) {
    return take_block(static_cast<Count>(std::bit_ceil(static_cast<std::uint64_t>(size))), false);
  }

  // A turn at the context's stream, which follows what the program has queued on its default stream. So the result of
  // a cudaMemcpy or cudaMemset, which may return early, is seen. Failures throw.
  class Work {
   public:
    explicit Work(Gpu& gpu);
    Work(const Work&) = delete;
    ~Work();

    void copy(void* to, const void* from, Count size);
    // Whether this device can run any of the images, which are the same in each call.
    bool has_kernels(std::span<const void* const> images);
    // Its one parameter is `arguments`.
    void launch(const char* kernel, void* arguments, unsigned blocks, unsigned threads_each);

    // Two points in the stream can be awaited at a time.
    void mark(int point);
    void await(int point);
    void finish() { mark(0), await(0); }

   private:
    void check(Result result, const char* action) const;

    Gpu& gpu_;
    std::unique_lock<std::recursive_mutex> hold_;
    int before_ = 0;
  };

  // Whether the program's default stream, and so any that it waits for, has unfinished work.
  bool has_work_queued();

  // Empty if the address is no longer in one.
  std::optional<Allocation> allocation_of(const void* address);
  // Empty for memory that cannot be shared, such as a pool's.
  std::optional<IpcHandle> handle_for(const Allocation& allocation);
  // Null if that fails.
  std::byte* open(const IpcHandle& handle);
  void close(std::byte* base);
  std::uint64_t incarnation() { return driver.incarnation(home); }

  std::string describe() const;

  Driver& driver;
  const Home home;
  const int number;

 private:
  // All that a reset of the device destroys.
  struct Made {
    std::uint64_t incarnation = 0;
    void* stream = nullptr;
    std::array<void*, 2> events{};
    std::optional<void*> module;  // null if none loads
    std::map<std::string_view, void*> kernels;
    std::vector<std::byte*> spare_pinned;
    std::multimap<Count, std::byte*> spare_on_device;
    Count bytes_spare_on_device = 0;
  };

  Block take_block(Count size, bool is_pinned);
  void give_back(const Block& block);
  bool succeeds(Result result);
  // For a call that needs no stream, in a place where nothing may throw.
  template <class Call>
  bool succeeds_in_context(Call call);

  std::recursive_mutex mutex_;
  Made made_;
};

}  // namespace tutti::device
