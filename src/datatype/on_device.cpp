#include "datatype/on_device.hpp"

#include <bit>
#include <list>
#include <map>

#include "base/immortal.hpp"
#include "datatype/builtin.hpp"
#include "datatype/device_kernels.hpp"
#include "datatype/runs.hpp"
#include "datatype/structure.hpp"

// Null-terminated lists from the build, which are empty if it had no clang.
extern "C" const void* const tutti_cuda_images[];
extern "C" const void* const tutti_hip_images[];

namespace tutti::datatype {
namespace {

using device::Gpu;

bool has_kernels(Gpu& gpu, Gpu::Work& work) {
  const void* const* images = gpu.driver.vendor == device::Vendor::cuda ? tutti_cuda_images : tutti_hip_images;
  std::size_t count = 0;
  while (images[count]) ++count;
  return work.has_kernels({images, count});
}

template <class Arguments>
void launch(Gpu::Work& work, const char* kernel, Arguments arguments, Count items) {
  constexpr Count kMostBlocks = 4096;  // enough to fill any device
  const Count blocks = std::min((items - 1) / kThreadsPerBlock + 1, kMostBlocks);
  arguments.threads = blocks * kThreadsPerBlock;
  work.launch(kernel, &arguments, static_cast<unsigned>(blocks), kThreadsPerBlock);
}

// A datatype's loops as a kernel walks them.
class NodeTable {
 public:
  explicit NodeTable(const Datatype& type) : nodes(2) {
    nodes[0] = {0, 0, 0, type.extent(), 1, Node::kRepeat};
    const Structure* const structure = structure_of(type);
    describe(1, structure ? structure->shape.piece : Piece{.size = type.size()}, 0, true);
    bits = bits | type.extent();
  }

  std::vector<Node> nodes;
  std::uint64_t bits = 0;  // of every offset and length

 private:
  void describe(std::size_t index, const Piece& piece, Count start, bool has_offset) {
    Node node{has_offset ? piece.offset : 0, start, piece.size, 0, 0, Node::kRun};
    if (const Loop* const loop = piece.loop) {
      node.stride = loop->is_repeat() ? loop->stride : 0;
      node.items = loop->is_repeat() ? Node::kRepeat : static_cast<std::int32_t>(loop->items.size());
      const auto [known, is_new] = firsts_.try_emplace(loop, nodes.size());
      node.first = static_cast<std::int32_t>(known->second);
      if (is_new) describe_parts(*loop, node.first);
    }
    bits |= node.offset | node.size | node.stride;
    nodes[index] = node;
  }
  void describe_parts(const Loop& loop, std::size_t first) {
    nodes.resize(first + std::max<std::size_t>(loop.items.size(), 1));
    if (loop.is_repeat()) describe(first, loop.body, 0, false);
    for (const Loop::Item& item : loop.items) describe(first++, item.piece, item.start, true);
  }

  std::map<const Loop*, std::size_t> firsts_;
};

struct UploadedTable {
  Ref<const Datatype> type;
  std::uint64_t incarnation;
  std::uint64_t bits;
  Gpu::Block nodes;
};

// Null if the device is full. A program sends the same few faces again and again, so the latest are kept.
const UploadedTable* table_for(const Datatype& type, Gpu& gpu, Gpu::Work& work) {
  constexpr std::size_t kMostKept = 64;
  static Immortal<std::array<std::list<UploadedTable>, Gpu::kMost>> by_gpu;  // each under its Work
  std::list<UploadedTable>& kept = (*by_gpu)[gpu.number];
  if (!kept.empty() && kept.front().incarnation != gpu.incarnation()) kept.clear();
  if (const auto found = std::ranges::find(kept, &type, [](const auto& table) { return table.type.get(); });
      found != kept.end()) {
    kept.splice(kept.begin(), kept, found);
    return &kept.front();
  }
  const NodeTable table{type};
  const auto size = static_cast<Count>(table.nodes.size() * sizeof(Node));
  Gpu::Block nodes = gpu.private_block(size);
  if (!nodes.data()) return nullptr;
  work.copy(nodes.data(), table.nodes.data(), size);
  work.finish();
  if (kept.size() == kMostKept) kept.pop_back();
  return &kept.emplace_front(UploadedTable{&type, gpu.incarnation(), table.bits, std::move(nodes)});
}

// Queues copies between a buffer on the device and plain streams that the device can reach.
class Errand {
 public:
  Errand(const Buffer& memory, bool packs) : work{gpu_of(memory)}, memory_{memory}, packs_{packs} {
    if (!memory.is_contiguous() && has_kernels(gpu_of(memory), work))
      table_ = table_for(*memory.layout, gpu_of(memory), work);
  }

  void start(Count offset, const Buffer& stream) {
    const Buffer part = memory_.part(offset, stream.size);
    const bool kernel_can_reach = stream.kind != MemoryKind::host;
    if (!table_ || !kernel_can_reach) return start_each_run(part, stream.data);
    const std::uint64_t bits = table_->bits | reinterpret_cast<std::uintptr_t>(part.data) | part.skipped | part.size |
                               reinterpret_cast<std::uintptr_t>(stream.data) | 16;
    const int width = 1 << std::countr_zero(bits);
    launch(work, "tutti_move",
           MoveArguments{0, reinterpret_cast<const Node*>(table_->nodes.data()), reinterpret_cast<char*>(part.data),
                         reinterpret_cast<char*>(stream.data), part.skipped, part.size, width, packs_},
           part.size / width);
  }

  Gpu::Work work;

 private:
  void start_each_run(const Buffer& part, std::byte* stream) {
    for (RunCursor cursor{part}; const Run* run = cursor.next(); stream += run->length) {
      auto* const at = reinterpret_cast<std::byte*>(run->address(part));
      work.copy(packs_ ? stream : at, packs_ ? at : stream, run->length);
    }
  }

  const Buffer memory_;
  const bool packs_;
  const UploadedTable* table_ = nullptr;
};

void move_at_once(const Buffer& memory, bool packs, const Buffer& stream) {
  Errand mover{memory, packs};
  mover.start(0, stream);
  mover.work.finish();
}

// The device works on one stage while the processor works on the other.
void move_in_stages(const Buffer& memory, bool packs, const Buffer& host) {
  const Count pieces = (host.size - 1) / Bounce::kSize + 1;
  const Bounce first{gpu_of(memory)};
  const std::optional<Bounce> second = pieces > 1 ? std::optional<Bounce>{gpu_of(memory)} : std::nullopt;
  const auto on_host = [&](Count piece) { return host.part(piece * Bounce::kSize, Bounce::kSize); };
  const auto staged = [&](Count piece) { return (second && piece % 2 ? *second : first).buffer(on_host(piece).size); };
  Errand mover{memory, packs};
  for (Count piece = 0; piece <= pieces; ++piece) {
    if (piece < pieces) {
      if (!packs) copy(on_host(piece), staged(piece));
      mover.start(piece * Bounce::kSize, staged(piece));
      mover.work.mark(static_cast<int>(piece % 2));
    }
    if (piece == 0) continue;
    mover.work.await(static_cast<int>((piece - 1) % 2));
    if (packs) copy(staged(piece - 1), on_host(piece - 1));
  }
}

// Between two layouts, or two devices of which one would need a kernel to reach the other.
void copy_in_two_steps(const Buffer& from, const Buffer& to) {
  constexpr Count kStep = 16 << 20;
  Gpu& source = gpu_of(from);
  const Count step = std::min(from.size, kStep);
  const Gpu::Block block = from.kind == to.kind ? source.device_block(step) : Gpu::Block{};
  std::vector<std::byte> on_host(block.data() ? 0 : step);
  const Buffer between = block.data() ? Buffer::of(block.data(), step, from.kind) : Buffer::of(on_host);
  for (Count done = 0; done < from.size; done += step) {
    copy(from.part(done), between);
    copy(between, to.part(done));
  }
}

std::optional<Number> number_for(OpId op, const Builtin& type) {
  const auto by_size = [&](Number narrowest) {
    return Number{static_cast<int>(narrowest) + std::countr_zero(static_cast<unsigned>(type.size))};
  };
  const bool compares = op == OpId::mpi_min || op == OpId::mpi_max;
  if (type.format == Format::bfloat) return Number::bfloat;
  if ((type.is_integer() || type.format == Format::byte || type.format == Format::boolean) && type.size <= 8)
    return by_size(type.format == Format::signed_integer && compares ? Number::i8 : Number::u8);
  if (type.format != Format::real) return std::nullopt;
  const Count width = type.is_complex ? type.size / 2 : type.size;
  const bool is_complex_product = type.is_complex && op == OpId::mpi_prod;
  if (width == 2 && !is_complex_product) return Number::half;
  if (width == 4) return is_complex_product ? Number::c32 : Number::f32;
  if (width == 8) return is_complex_product ? Number::c64 : Number::f64;
  return std::nullopt;
}

}  // namespace

MemoryKind kind_of(const void* address) {
  const Gpu* const gpu = device::gpu_of(address);
  return gpu ? MemoryKind(static_cast<int>(MemoryKind::device) + gpu->number) : MemoryKind::host;
}

void copy_with_device(Buffer from, Buffer to) {
  from.size = to.size = std::min(from.size, to.size);
  if (from.size == 0) return;
  if (from.is_on_device() != to.is_on_device()) {
    const bool packs = from.is_on_device();
    const Buffer& host = packs ? to : from;
    bytes_staged += host.size;
    return (host.kind == MemoryKind::pinned ? move_at_once : move_in_stages)(packs ? from : to, packs, host);
  }
  const int layouts = !from.is_contiguous() + !to.is_contiguous();
  const bool is_one_driver = &gpu_of(from).driver == &gpu_of(to).driver;
  if (layouts > (from.kind == to.kind ? 1 : 0) || !is_one_driver) return copy_in_two_steps(from, to);
  bytes_copied_on_devices += from.size;
  if (from.kind != to.kind) Gpu::Work{gpu_of(from)}.finish();
  from.is_contiguous() ? move_at_once(to, false, from) : move_at_once(from, true, to);
}

bool try_reduce_on_device(const Reducer& how, const Buffer& left, const Buffer& right, const Buffer& out) {
  const Builtin& element = builtin(how.type.element()->id());
  const std::optional<Number> number = number_for(how.op.id(), element);
  const auto suits = [&](const Buffer& buffer) {
    const Count alignment = element.is_complex ? element.size / 2 : element.size;
    return buffer.kind == out.kind && buffer.is_contiguous() &&
           reinterpret_cast<std::uintptr_t>(buffer.data) % alignment == 0;
  };
  if (!number || how.op.is_one_sided_only() || !suits(left) || !suits(right) || !suits(out)) return false;
  Gpu::Work work{gpu_of(out)};
  if (!has_kernels(gpu_of(out), work)) return false;
  launch(work, "tutti_reduce", ReduceArguments{0, left.data, right.data, out.data, out.size, how.op.id(), *number},
         out.size / element.size);
  work.finish();
  return true;
}

}  // namespace tutti::datatype
