#include "shmem/waits.hpp"

#include <array>

#include "shmem/entry.hpp"
#include "shmem/inspect.hpp"

namespace tutti::shmem {
namespace {

// Compares integers of one type, which other PEs may be writing.
class Comparison {
 public:
  Comparison(int comparison, int width, number_kind kind)
      : width_{width}, sign_bit_{kind == SIGNED ? std::uint64_t{1} << (8 * width - 1) : 0} {
    check_running();
    // In the order of the SHMEM_CMP_ constants.
    static constexpr std::array kAccepted{kEqual, kLess | kGreater, kGreater, kLess | kEqual, kLess, kGreater | kEqual};
    if (comparison < 0 || comparison >= std::ssize(kAccepted)) {
      fail(ErrorClass::arg, "The comparison is {}. Pass one of the SHMEM_CMP_ constants.", comparison);
    }
    accepted_ = kAccepted[comparison];
  }

  std::uint64_t load(const void* words, std::size_t index = 0) const {
    if (width_ == 8) return __atomic_load_n(static_cast<const std::uint64_t*>(words) + index, __ATOMIC_ACQUIRE);
    if (width_ == 4) return __atomic_load_n(static_cast<const std::uint32_t*>(words) + index, __ATOMIC_ACQUIRE);
    return __atomic_load_n(static_cast<const std::uint16_t*>(words) + index, __ATOMIC_ACQUIRE);
  }

  bool holds(std::uint64_t word, std::uint64_t value) const {
    const int order = word == value ? kEqual : (word ^ sign_bit_) < (value ^ sign_bit_) ? kLess : kGreater;
    return (order & accepted_) != 0;
  }

 private:
  static constexpr int kLess = 1;
  static constexpr int kEqual = 2;
  static constexpr int kGreater = 4;

  int width_;
  std::uint64_t sign_bit_;  // flipping it puts signed values in unsigned order
  int accepted_;
};

constexpr std::size_t kNoIndex = SIZE_MAX;

struct WatchedWords {
  Comparison comparison;
  const void* words;
  std::size_t count;
  const int* excluded;
  const void* values;
  int value_step;

  bool includes(std::size_t index) const { return !excluded || excluded[index] == 0; }
  bool is_met(std::size_t index) const {
    return includes(index) &&
           comparison.holds(comparison.load(words, index), comparison.load(values, index * value_step));
  }
  bool is_empty() const {
    for (std::size_t index = 0; index < count; ++index) {
      if (includes(index)) return false;
    }
    return true;
  }

  // The first from `index` on that is not met, or `count`.
  std::size_t first_unmet(std::size_t index) const {
    while (index < count && (!includes(index) || is_met(index))) ++index;
    return index;
  }

  // The search starts anywhere, so that repeated calls come to every word that is met.
  std::size_t any_met() const {
    static constinit thread_local std::uint64_t seed = 0;
    seed = seed * 6364136223846793005 + 1442695040888963407;
    for (std::size_t left = count, index = count == 0 ? 0 : (seed >> 32) % count; left > 0; --left) {
      if (is_met(index)) return index;
      if (++index == count) index = 0;
    }
    return kNoIndex;
  }

  std::size_t list_met(std::size_t* indices) const {
    std::size_t found = 0;
    for (std::size_t index = 0; index < count; ++index) {
      if (is_met(index)) indices[found++] = index;
    }
    return found;
  }
};

}  // namespace

uint64_t tutti_shmem_signal_fetch(call_site site, const uint64_t* signal) {
  return serve(site, [&] {
    check_running();
    symmetric.heap().space->poll_now_and_then();
    return __atomic_load_n(signal, __ATOMIC_ACQUIRE);
  });
}

[[gnu::flatten]] uint64_t tutti_shmem_wait(call_site site, const void* word, int comparison, const void* value,
                                           int width, number_kind kind) {
  return serve(site, [&] {
    const Comparison test{comparison, width, kind};
    if (inspect::is_on()) [[unlikely]]
      inspect::saw_memory();
    const std::uint64_t wanted = test.load(value);
    std::uint64_t seen = 0;
    wait_on_memory([&] { return test.holds(seen = test.load(word), wanted); });
    return seen;
  });
}

size_t tutti_shmem_watch(call_site site, quantifier quantifier, const void* words, size_t count, size_t* indices,
                         const int* excluded, int comparison, const void* values, int value_step, int width,
                         number_kind kind, completion completion) {
  return serve(site, [&] {
    const WatchedWords watched{{comparison, width, kind}, words, count, excluded, values, value_step};
    if (inspect::is_on()) [[unlikely]]
      inspect::saw_memory();
    std::size_t answer = 0;
    std::size_t unmet = 0;
    const auto look = [&] {
      if (quantifier == ANY) return (answer = watched.any_met()) != kNoIndex;
      if (quantifier == SOME) return (answer = watched.list_met(indices)) != 0;
      unmet = watched.first_unmet(unmet);
      return (answer = unmet == count ? 1 : 0) != 0;
    };
    engine::flush_held_frames();
    if (look() || watched.is_empty()) return answer;
    if (completion == BLOCKING) {
      wait_on_memory(look);
    } else {
      engine::progress_politely();
    }
    return answer;
  });
}

}  // namespace tutti::shmem
