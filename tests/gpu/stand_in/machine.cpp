#include "machine.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "datatype/device_kernels.cu"

thread_local std::int64_t emulated_thread;

namespace stand_in {
namespace {

struct Handle {
  pid_t owner;
  int file;
  std::size_t size;
  std::uint64_t id;
};

struct Machine {
  std::recursive_mutex mutex;
  std::array<Context, kDevices> contexts{};
  std::list<Stream> streams;
  std::list<Event> events;
  std::map<std::byte*, Allocation> allocations;
  std::map<std::byte*, std::pair<pid_t, std::uint64_t>> opened;
  std::uint64_t last_id = 0;
  std::map<std::string, long> values;  // what tests count and set
};
Machine& machine = *new Machine;

bool is_on_device(const Allocation* at) { return at && at->memory != Memory::pinned; }

void protect(const Allocation* at, const void* start, std::size_t size, int access) {
  if (!is_on_device(at) || at->memory == Memory::managed) return;
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(start) % getpagesize();
  mprotect(static_cast<std::byte*>(const_cast<void*>(start)) - into_page, size + into_page, access);
}

void run_up_to(Stream& stream, std::uint64_t position) {
  while (stream.queued - stream.work.size() < position) {
    const std::function<void()> work = std::move(stream.work.front());
    stream.work.pop_front();
    work();
  }
}

Error resolve(Context* context, Stream*& stream) {
  if (!context) return kInvalidContext;
  if (!stream) stream = context->legacy;
  return stream->context == context && stream->context_id == context->id ? kSuccess : kInvalidHandle;
}

// The default stream and the blocking ones wait for each other.
void enqueue(Stream& stream, std::function<void()> work) {
  std::vector<Event> earlier;
  for (Stream& other : machine.streams) {
    const bool is_related = &other == stream.context->legacy || &stream == stream.context->legacy;
    if (is_related && &other != &stream && other.context == stream.context && other.is_blocking && stream.is_blocking)
      earlier.push_back({&other, other.queued});
  }
  ++stream.queued;
  stream.work.emplace_back([earlier, work = std::move(work)] {
    for (const Event& event : earlier) await(event);
    work();
  });
}

Error add(Context* context, Memory memory, std::size_t size, int file, void** address) {
  const int access = memory == Memory::managed || memory == Memory::pinned ? PROT_READ | PROT_WRITE : PROT_NONE;
  auto* const base = static_cast<std::byte*>(mmap(nullptr, size, access, MAP_SHARED, file, 0));
  machine.allocations[base] = {base, size, memory, context, ++machine.last_id, file};
  *address = base;
  return kSuccess;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock{machine.mutex}; }

Context& primary(int ordinal) {
  Context& context = machine.contexts.at(ordinal);
  if (context.id == 0) {
    context = {ordinal, ++machine.last_id, nullptr};
    create_stream(&context, true, &context.legacy);
  }
  return context;
}

void reset(Context& context) {
  for (const auto& [base, allocation] : std::map{machine.allocations}) {
    if (allocation.context == &context) release(base);
  }
  context.id = 0;
  primary(context.ordinal);
}

void count_question() { ++machine.values["questions"]; }

const Allocation* find(const void* address) {
  auto* const byte = static_cast<std::byte*>(const_cast<void*>(address));
  auto after = machine.allocations.upper_bound(byte);
  if (after == machine.allocations.begin()) return nullptr;
  const Allocation& before = (--after)->second;
  return byte < before.base + before.size ? &before : nullptr;
}

Error allocate(Context* context, Memory memory, std::size_t size, void** address) {
  if (!context) return kInvalidContext;
  if (size == 0) return kInvalidValue;
  if (machine.values["is_full"]) return kOutOfMemory;
  machine.values["pinnings"] += memory == Memory::pinned;
  const int file = memfd_create("gpu", MFD_CLOEXEC);
  return ftruncate(file, static_cast<off_t>(size)) == 0 ? add(context, memory, size, file, address) : kOutOfMemory;
}

Error release(void* address) {
  const Allocation* const at = find(address);
  if (!at || at->base != address) return kInvalidValue;
  await_all();
  munmap(at->base, at->size);
  close(at->file);
  machine.values["handles_open"] -= static_cast<long>(machine.opened.erase(at->base));
  machine.allocations.erase(static_cast<std::byte*>(address));
  return kSuccess;
}

Error get_handle(const void* base, void* handle) {
  const Allocation* const at = find(base);
  if (!at || at->base != base || at->memory != Memory::device) return kInvalidValue;
  *static_cast<Handle*>(handle) = {getpid(), at->file, at->size, at->id};
  return kSuccess;
}

Error open_handle(Context* context, const void* bytes, void** base) {
  Handle handle{};
  std::memcpy(&handle, bytes, sizeof handle);
  if (!context || handle.owner == getpid()) return kInvalidContext;
  for (const auto& [at, origin] : machine.opened) {
    if (origin == std::pair{handle.owner, handle.id} && find(at)->context == context) return kAlreadyMapped;
  }
  const std::string path = "/proc/" + std::to_string(handle.owner) + "/fd/" + std::to_string(handle.file);
  const int file = machine.values["refuses_handles"] ? -1 : open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return kInvalidValue;
  add(context, Memory::opened, handle.size, file, base);
  machine.opened[static_cast<std::byte*>(*base)] = {handle.owner, handle.id};
  ++machine.values["handles_open"];
  ++machine.values["openings"];
  return kSuccess;
}

Error create_stream(Context* context, bool is_blocking, Stream** stream) {
  if (!context) return kInvalidContext;
  *stream = &machine.streams.emplace_back(Stream{context, context->id, is_blocking});
  return kSuccess;
}

Error copy_later(Context* context, Stream* stream, void* to, const void* from, std::size_t size) {
  if (const Error error = resolve(context, stream)) return error;
  if (machine.values["is_broken"]) return kIllegalAddress;
  const Allocation* const target = find(to);
  const Allocation* const source = find(from);
  const auto overruns = [size](const Allocation* at, const void* start) {
    return at && static_cast<const std::byte*>(start) + size > at->base + at->size;
  };
  if (overruns(target, to) || overruns(source, from)) return kInvalidValue;
  if (is_on_device(target) != is_on_device(source)) machine.values["bytes_on_bus"] += static_cast<long>(size);
  // Pageable memory is read before the call returns, and written before it too.
  const auto* const bytes = static_cast<const std::byte*>(from);
  enqueue(*stream, [=, taken = source ? std::vector<std::byte>{} : std::vector<std::byte>(bytes, bytes + size)] {
    protect(source, from, size, PROT_READ);
    protect(target, to, size, PROT_READ | PROT_WRITE);
    std::memmove(to, source ? from : taken.data(), size);
    protect(source, from, size, PROT_NONE);
    protect(target, to, size, PROT_NONE);
  });
  return target ? kSuccess : await(context, stream);
}

Error copy(Context* context, void* to, const void* from, std::size_t size) {
  const Error error = size > 0 ? copy_later(context, nullptr, to, from, size) : kSuccess;
  const bool may_return_early = is_on_device(find(to)) && (!find(from) || is_on_device(find(from)));
  return error || may_return_early ? error : await(context, nullptr);
}

Event* make_event() { return &machine.events.emplace_back(); }

Error record(Context* context, Stream* stream, Event& event) {
  if (const Error error = resolve(context, stream)) return error;
  enqueue(*stream, [] {});
  event = {stream, stream->queued};
  return kSuccess;
}

Error await(const Event& event) {
  if (event.stream) run_up_to(*event.stream, event.position);
  return kSuccess;
}

Error await(Context* context, Stream* stream) {
  const Error error = resolve(context, stream);
  return error ? error : await({stream, stream->queued});
}

Error await_all() {
  for (Stream& stream : machine.streams) run_up_to(stream, stream.queued);
  return kSuccess;
}

Error query(Context* context, Stream* stream) {
  const Error error = resolve(context, stream);
  return error || stream->work.empty() ? error : kNotReady;
}

Error load_module(const void* image, bool is_ptx) {
  const char* const text = static_cast<const char*>(image);
  const bool is_right = is_ptx ? std::strstr(text, ".target sm_") != nullptr : std::strncmp(text, "\177ELF", 4) == 0;
  return is_right && !machine.values["has_no_kernels"] ? kSuccess : kInvalidImage;
}

// The kernels that run are the same source, built for the processor.
Error find_kernel(const void* ptx, const char* name, void** kernel) {
  if (ptx && !std::strstr(static_cast<const char*>(ptx), (std::string{".entry "} + name + "(").c_str()))
    return kNotFound;
  if (std::strcmp(name, "tutti_move") != 0 && std::strcmp(name, "tutti_reduce") != 0) return kNotFound;
  *kernel = const_cast<char*>(name[6] == 'm' ? "move" : "reduce");
  return kSuccess;
}

Error launch(Context* context, Stream* stream, void* kernel, std::int64_t threads, void** arguments) {
  using namespace tutti::datatype;
  if (const Error error = resolve(context, stream)) return error;
  if (machine.values["is_broken"]) return kIllegalAddress;
  std::function<void()> run;
  if (*static_cast<char*>(kernel) == 'm') {
    const auto move = *static_cast<MoveArguments*>(arguments[0]);
    if (!find(move.stream) || !find(move.nodes)) return kIllegalAddress;
    if (!is_on_device(find(move.stream))) machine.values["bytes_on_bus"] += move.size;
    run = [move] { tutti_move(move); };
  } else {
    run = [reduce = *static_cast<ReduceArguments*>(arguments[0])] { tutti_reduce(reduce); };
  }
  ++machine.values["launches"];
  enqueue(*stream, [=] {
    const auto protect_all = [context](int access) {
      for (const auto& [base, allocation] : machine.allocations) {
        if (allocation.context == context) protect(&allocation, base, allocation.size, access);
      }
    };
    protect_all(PROT_READ | PROT_WRITE);
    for (emulated_thread = 0; emulated_thread < threads; ++emulated_thread) run();
    protect_all(PROT_NONE);
  });
  return kSuccess;
}

}  // namespace stand_in

// For tests: a count, or a switch, by the name that this file gives it.
extern "C" long* stand_in_value(const char* name) {
  const auto hold = stand_in::lock();
  return &stand_in::machine.values[name];
}

// For the stand-in of a network card: another mapping of a whole allocation, which the processor may touch.
extern "C" void* stand_in_map_for_card(const void* base, std::size_t size) {
  const auto hold = stand_in::lock();
  const stand_in::Allocation* at = stand_in::find(base);
  if (!at || at->base != base || at->memory != stand_in::Memory::device || size > at->size) return nullptr;
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, at->file, 0);
}
