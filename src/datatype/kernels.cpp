#include "datatype/kernels.hpp"

#include "datatype/long_double.hpp"
#include "datatype/steps.hpp"

#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"  // some steps, such as those on long double, have no vector form
#endif

namespace tutti::datatype {
namespace {

using enum OpId;

template <OpId kOp, class T>
struct LogicalStep {
  static constexpr Count kSize = sizeof(T);
  static void run(const std::byte* left, const std::byte* right, std::byte* out) {
    const LogicalValues& values = logical_values(kSize);
    const T no = load<T>(values.no.data());
    const bool result = apply<kOp, int>(load<T>(left) != no, load<T>(right) != no) != 0;
    store(out, result ? load<T>(values.yes.data()) : no);
  }
};

template <OpId kOp, class Value, class Index>
struct LocationStep {
  static constexpr Count kSize = sizeof(Value) + sizeof(Index);
  static void run(const std::byte* left, const std::byte* right, std::byte* out) {
    const auto first = load<Value>(left), second = load<Value>(right);
    const bool is_better = kOp == mpi_minloc ? first < second : first > second;
    const bool is_earlier = load<Index>(left + sizeof(Value)) < load<Index>(right + sizeof(Value));
    std::memmove(out, is_better || (first == second && is_earlier) ? left : right, kSize);
  }
};

template <class Step>
[[gnu::always_inline]] inline void run_steps(const void* left, const void* right, void* out, Count bytes) {
  const Count count = bytes / Step::kSize;
  // The output is one of the operands or apart from both, so no element depends on another.
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (Count i = 0; i < count; ++i) {
    const Count at = i * Step::kSize;
    Step::run(static_cast<const std::byte*>(left) + at, static_cast<const std::byte*>(right) + at,
              static_cast<std::byte*>(out) + at);
  }
}

template <class Step>
void plain(const void* left, const void* right, void* out, Count bytes) {
  run_steps<Step>(left, right, out, bytes);
}

#if defined(__x86_64__)
template <class Step>
[[gnu::target("avx2")]] void with_avx2(const void* left, const void* right, void* out, Count bytes) {
  run_steps<Step>(left, right, out, bytes);
}

template <class Step>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl")]] void with_avx512(const void* left, const void* right, void* out,
                                                                       Count bytes) {
  run_steps<Step>(left, right, out, bytes);
}

// The choice is ours, and not an ifunc's, because each of those costs time at load and runs before sanitizers start.
[[gnu::noinline]] Kernel widest(Kernel baseline, Kernel avx2, Kernel avx512) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) return avx512;
  return __builtin_cpu_supports("avx2") ? avx2 : baseline;
}
#endif

template <OpId kOp, class T>
Kernel scalar_kernel() {
  using Step = ScalarStep<kOp, T>;
#if defined(__x86_64__)
  if constexpr (sizeof(T) <= 8) return widest(plain<Step>, with_avx2<Step>, with_avx512<Step>);
#endif
  return plain<Step>;
}

template <class T>
Kernel arithmetic_kernel(OpId op) {
  switch (op) {
    case mpi_sum: return scalar_kernel<mpi_sum, T>();
    case mpi_prod: return scalar_kernel<mpi_prod, T>();
    case mpi_min: return scalar_kernel<mpi_min, T>();
    case mpi_max: return scalar_kernel<mpi_max, T>();
    default: return nullptr;
  }
}

Kernel bitwise_kernel(OpId op) {
  switch (op) {
    case mpi_band: return scalar_kernel<mpi_band, std::uint8_t>();
    case mpi_bor: return scalar_kernel<mpi_bor, std::uint8_t>();
    case mpi_bxor: return scalar_kernel<mpi_bxor, std::uint8_t>();
    default: return nullptr;
  }
}

template <class T>
Kernel truth_kernel(OpId op, Format format) {
  const bool fortran = format == Format::logical;
  switch (op) {
    case mpi_land: return fortran ? plain<LogicalStep<mpi_land, T>> : scalar_kernel<mpi_land, T>();
    case mpi_lor: return fortran ? plain<LogicalStep<mpi_lor, T>> : scalar_kernel<mpi_lor, T>();
    case mpi_lxor: return fortran ? plain<LogicalStep<mpi_lxor, T>> : scalar_kernel<mpi_lxor, T>();
    default: return nullptr;
  }
}

// Only comparing needs the sign. Everything else runs unsigned, so that it wraps around.
template <class Signed, class Unsigned>
Kernel integer_kernel(OpId op, const Builtin& type) {
  if (op == mpi_land || op == mpi_lor || op == mpi_lxor) return truth_kernel<Unsigned>(op, type.format);
  if (!type.is_integer()) return nullptr;
  if (type.format == Format::signed_integer && op == mpi_min) return scalar_kernel<mpi_min, Signed>();
  if (type.format == Format::signed_integer && op == mpi_max) return scalar_kernel<mpi_max, Signed>();
  const Kernel kernel = arithmetic_kernel<Unsigned>(op);
  return kernel ? kernel : bitwise_kernel(op);
}

Kernel sized_integer_kernel(OpId op, const Builtin& type) {
  switch (type.size) {
    case 1: return integer_kernel<std::int8_t, std::uint8_t>(op, type);
    case 2: return integer_kernel<std::int16_t, std::uint16_t>(op, type);
    case 4: return integer_kernel<std::int32_t, std::uint32_t>(op, type);
    case 8: return integer_kernel<std::int64_t, std::uint64_t>(op, type);
    default: return integer_kernel<__int128_t, __uint128_t>(op, type);
  }
}

template <class T>
Kernel real_kernel(OpId op, const Builtin& type) {
  if (!type.is_complex || op == mpi_sum) return arithmetic_kernel<T>(op);
  // Wider forms would fuse its multiplies and adds, and round differently from one host to the next.
  return op == mpi_prod ? plain<ComplexProductStep<T>> : nullptr;
}

Kernel sized_real_kernel(OpId op, const Builtin& type) {
  switch (type.is_complex ? type.size / 2 : type.size) {
    case 2: return real_kernel<Half>(op, type);
    case 4: return real_kernel<float>(op, type);
    case 8: return real_kernel<double>(op, type);
    default: return real_kernel<Quad>(op, type);
  }
}

template <class Value, class Index>
Kernel location_kernel(OpId op) {
  if (op == mpi_minloc) return plain<LocationStep<mpi_minloc, Value, Index>>;
  return op == mpi_maxloc ? plain<LocationStep<mpi_maxloc, Value, Index>> : nullptr;
}

// C pairs each value with an int, and Fortran with another of its own type.
template <class Value>
Kernel pair_kernel(OpId op, const Builtin& type) {
  return type.index == TypeId::mpi_int ? location_kernel<Value, int>(op) : location_kernel<Value, Value>(op);
}

Kernel sized_pair_kernel(OpId op, const Builtin& type) {
  const Builtin& value = builtin(type.value);
  if (value.format == Format::long_double)
    return is_long_double_portable() ? location_kernel<Quad, int>(op) : location_kernel<long double, int>(op);
  switch (value.size) {
    case 2: return pair_kernel<std::int16_t>(op, type);
    case 4: return value.is_integer() ? pair_kernel<std::int32_t>(op, type) : pair_kernel<float>(op, type);
    case 8: return value.is_integer() ? pair_kernel<std::int64_t>(op, type) : pair_kernel<double>(op, type);
    default: return location_kernel<Quad, Quad>(op);
  }
}

void keep_left(const void* left, const void*, void* out, Count bytes) {
  if (out != left && bytes > 0) std::memcpy(out, left, bytes);
}

void keep_right(const void* left, const void* right, void* out, Count bytes) { keep_left(right, left, out, bytes); }

}  // namespace

Kernel select_kernel(OpId op, const Builtin& type) {
  if (op == mpi_replace) return keep_left;
  if (op == mpi_no_op) return keep_right;
  switch (type.format) {
    case Format::byte: return bitwise_kernel(op);
    case Format::signed_integer:
    case Format::unsigned_integer:
    case Format::boolean:
    case Format::logical: return sized_integer_kernel(op, type);
    case Format::real: return sized_real_kernel(op, type);
    case Format::long_double:
      return is_long_double_portable() ? real_kernel<Quad>(op, type) : real_kernel<long double>(op, type);
    case Format::bfloat: return arithmetic_kernel<BFloat>(op);
    case Format::pair: return sized_pair_kernel(op, type);
    default: return nullptr;
  }
}

}  // namespace tutti::datatype
