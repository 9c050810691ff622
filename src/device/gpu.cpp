#include "device/gpu.hpp"

#include <bit>

#include "base/error.hpp"

namespace tutti::device {

Gpu::Work::Work(Gpu& gpu) : gpu_{gpu}, hold_{gpu.mutex_} {
  Driver& driver = gpu.driver;
  check(driver.enter(gpu.home, before_), "select");
  Made& made = gpu.made_;
  if (const std::uint64_t now = gpu.incarnation(); now != made.incarnation) (made = {}).incarnation = now;
  Result result = made.stream ? 0 : driver.create_stream(&made.stream, 0);
  for (void*& event : made.events) {
    if (!event && result == 0) result = driver.create_event(&event, kEventWithoutTiming);
  }
  if (result != 0) driver.leave(before_);
  check(result, "create a stream on");
}

Gpu::Work::~Work() { gpu_.driver.leave(before_); }

void Gpu::Work::check(Result result, const char* action) const {
  if (gpu_.succeeds(result)) return;
  fail(ErrorClass::other,
       "Cannot {} {}: {}.\nCheck the buffer's size, and whether an earlier kernel of the program's has failed.", action,
       gpu_.describe(), gpu_.driver.name_of(result));
}

void Gpu::Work::copy(void* to, const void* from, Count size) {
  check(gpu_.driver.start_copy(to, from, size, gpu_.made_.stream), "copy with");
}

bool Gpu::Work::has_kernels(std::span<const void* const> images) {
  std::optional<void*>& module = gpu_.made_.module;
  for (std::size_t i = 0; i < images.size() && !module; ++i) {
    if (void* loaded = nullptr; gpu_.succeeds(gpu_.driver.load_module(&loaded, images[i]))) module = loaded;
  }
  if (!module) module = nullptr;
  return *module != nullptr;
}

void Gpu::Work::launch(const char* kernel, void* arguments, unsigned blocks, unsigned threads_each) {
  Made& made = gpu_.made_;
  void*& function = made.kernels[kernel];
  if (!function) check(gpu_.driver.find_kernel(&function, made.module.value_or(nullptr), kernel), "load a kernel on");
  check(gpu_.driver.launch(function, blocks, 1, 1, threads_each, 1, 1, 0, made.stream, &arguments, nullptr),
        "launch a kernel on");
}

void Gpu::Work::mark(int point) {
  check(gpu_.driver.record_event(gpu_.made_.events[point], gpu_.made_.stream), "queue work on");
}

void Gpu::Work::await(int point) { check(gpu_.driver.await_event(gpu_.made_.events[point]), "finish the work on"); }

bool Gpu::succeeds(Result result) {
  if (result != 0) driver.clear_error();
  return result == 0;
}

template <class Call>
bool Gpu::succeeds_in_context(Call call) {
  int before = 0;
  if (!succeeds(driver.enter(home, before))) return false;
  const bool has_succeeded = succeeds(call());
  driver.leave(before);
  return has_succeeded;
}

Gpu::Block::~Block() {
  if (data_) gpu_->give_back(*this);
}

void Gpu::Block::swap(Block& other) noexcept {
  std::swap(gpu_, other.gpu_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(is_pinned_, other.is_pinned_);
  std::swap(incarnation_, other.incarnation_);
}

// The driver packs smaller allocations together, and a handle would share all of them.
Gpu::Block Gpu::device_block(Count size) { return private_block(std::max<Count>(size, 2 << 20)); }

Gpu::Block Gpu::take_block(Count size, bool is_pinned) {
  const Work work{*this};
  void* data = nullptr;
  if (is_pinned && !made_.spare_pinned.empty()) {
    data = made_.spare_pinned.back();
    made_.spare_pinned.pop_back();
  } else if (!is_pinned && made_.spare_on_device.contains(size)) {
    data = made_.spare_on_device.extract(size).mapped();
    made_.bytes_spare_on_device -= size;
  } else if (!succeeds(is_pinned ? driver.allocate_pinned(&data, size, kPortableAndMapped)
                                 : driver.allocate(&data, size))) {
    data = nullptr;
  }
  Block block;
  block.gpu_ = this;
  block.data_ = static_cast<std::byte*>(data);
  block.size_ = size;
  block.is_pinned_ = is_pinned;
  block.incarnation_ = made_.incarnation;
  return block;
}

void Gpu::give_back(const Block& block) {
  constexpr std::size_t kMostSparePinned = 64;
  constexpr Count kMostSpareOnDevice = 128 << 20;
  const std::lock_guard hold{mutex_};
  if (block.incarnation_ != made_.incarnation) return;
  if (block.is_pinned_ && made_.spare_pinned.size() < kMostSparePinned)
    return made_.spare_pinned.push_back(block.data_);
  if (!block.is_pinned_ && made_.bytes_spare_on_device + block.size_ <= kMostSpareOnDevice) {
    made_.bytes_spare_on_device += block.size_;
    made_.spare_on_device.emplace(block.size_, block.data_);
  } else {
    succeeds_in_context([&] { return (block.is_pinned_ ? driver.free_pinned : driver.free)(block.data_); });
  }
}

bool Gpu::has_work_queued() {
  const Work work{*this};
  const Result result = driver.query_stream(nullptr);
  return !succeeds(result) && result == kNotReady;
}

std::optional<Allocation> Gpu::allocation_of(const void* address) {
  std::uint64_t id = 0;
  if (!succeeds(driver.get_attribute(&id, kBufferIdAttribute, address))) return std::nullopt;
  void* base = nullptr;
  std::size_t size = 0;
  if (!succeeds_in_context([&] { return driver.get_range(&base, &size, address); })) return std::nullopt;
  return Allocation{id, static_cast<std::byte*>(base), size};
}

std::optional<IpcHandle> Gpu::handle_for(const Allocation& allocation) {
  const Work work{*this};
  IpcHandle handle{};
  return succeeds(driver.get_handle(&handle, allocation.base)) ? std::optional{handle} : std::nullopt;
}

std::byte* Gpu::open(const IpcHandle& handle) {
  const Work work{*this};
  void* base = nullptr;
  return succeeds(driver.open_handle(&base, handle, kEnablePeerAccess)) ? static_cast<std::byte*>(base) : nullptr;
}

void Gpu::close(std::byte* base) {
  succeeds_in_context([&] { return driver.close_handle(base); });
}

std::string Gpu::describe() const {
  return fmt::format("{} device {}", driver.vendor == Vendor::cuda ? "CUDA" : "HIP", home.ordinal);
}

}  // namespace tutti::device
