#include "tools/profile/samples.hpp"

#include <algorithm>

namespace tutti::tools {

const Sample* Samples::at(os::Nanoseconds time) const {
  const auto index = static_cast<std::size_t>(time / period - first);
  return index < list.size() && list[index].site != Sample::kNone ? &list[index] : nullptr;
}

void Samples::halve() {
  std::size_t kept = 0;
  for (auto index = static_cast<std::size_t>(first % 2); index < list.size(); index += 2) list[kept++] = list[index];
  list.resize(kept);
  first = (first + 1) / 2;
  period *= 2;
}

void Samples::extend(os::Nanoseconds end, const Sample& sample, std::size_t at_most) {
  if (end <= time_of(list.size())) return;
  while (end > time_of(at_most)) halve();
  while (time_of(list.size()) < end) list.push_back(sample);
}

void Samples::note_arrival(os::Nanoseconds time, Meeting meeting) {
  for (std::size_t index = list.size(); index-- > 0 && list[index].next.comm == 0;) {
    list[index].next = meeting;
    list[index].arrives_in =
        static_cast<std::uint32_t>(std::clamp<std::int64_t>((time - time_of(index)) / os::kMicrosecond, 0, UINT32_MAX));
  }
}

}  // namespace tutti::tools
