#pragma once

#include <bit>
#include <map>
#include <vector>

#include "datatype/runs.hpp"

namespace tutti::tools::check {

// A layout with more pieces is tracked by its first ones.
inline constexpr std::size_t kMaxStretches = 4096;

// With addresses for offsets.
inline std::vector<Run> list_stretches(const Buffer& buffer) {
  std::vector<Run> runs;
  for (RunCursor cursor{buffer}; const Run* run = runs.size() < kMaxStretches ? cursor.next() : nullptr;)
    runs.push_back({run->address(buffer), run->length});
  return runs;
}

// Stretches of memory, which may overlap, each with a value.
template <class Value>
class StretchIndex {
 public:
  struct Stretch {
    Count end;
    Value value;
  };
  using Stretches = std::multimap<Count, Stretch>;  // by start
  using Entry = typename Stretches::iterator;

  std::size_t size() const { return size_; }

  Entry add(Run run, Value value) {
    ++size_;
    return by_bound_[bound_of(run.length)].emplace(run.offset, Stretch{run.offset + run.length, std::move(value)});
  }

  void remove(Entry entry) {
    --size_;
    const auto alike = by_bound_.find(bound_of(entry->second.end - entry->first));
    alike->second.erase(entry);
    if (alike->second.empty()) by_bound_.erase(alike);
  }

  void remove_if(auto is_unwanted) {
    for (auto& alike : by_bound_)
      size_ -= std::erase_if(alike.second, [&](const auto& entry) { return is_unwanted(entry.second.value); });
    std::erase_if(by_bound_, [](const auto& alike) { return alike.second.empty(); });
  }

  std::vector<Entry> find(Run run, std::size_t at_most = SIZE_MAX) {
    std::vector<Entry> found;
    for (auto& [bound, stretches] : by_bound_) {
      const auto end = stretches.lower_bound(run.offset + run.length);
      for (auto entry = stretches.upper_bound(run.offset - bound); entry != end && found.size() < at_most; ++entry) {
        if (entry->second.end > run.offset) found.push_back(entry);
      }
    }
    return found;
  }

 private:
  static Count bound_of(Count length) { return static_cast<Count>(std::bit_ceil(static_cast<std::uint64_t>(length))); }

  // By the power of two that bounds their lengths. A search must begin that far before the address that it asks about,
  // so in one map a single long stretch would make it walk over all the short ones.
  std::map<Count, Stretches> by_bound_;
  std::size_t size_ = 0;
};

}  // namespace tutti::tools::check
