#include "wire/activity.hpp"

#include <fmt/format.h>

namespace tutti::wire {
namespace {

// Takes from the front of `ranks` as much as one item of the list can say.
std::string take_item(std::span<const int>& ranks) {
  const int step = ranks.size() > 1 ? ranks[1] - ranks[0] : 1;
  std::size_t length = 1;
  while (length < ranks.size() && ranks[length] - ranks[length - 1] == step) ++length;
  if (length < (step == 1 ? 3U : 5U)) length = 1;
  const int first = ranks[0];
  const int last = ranks[length - 1];
  ranks = ranks.subspan(length);
  if (length == 1) return std::to_string(first);
  return step == 1 ? fmt::format("{}-{}", first, last) : fmt::format("{}-{} in steps of {}", first, last, step);
}

}  // namespace

std::string list_ranks(std::span<const int> ranks) {
  constexpr std::size_t kLongEnough = 36;
  std::string text;
  while (!ranks.empty() && text.size() < kLongEnough) {
    if (!text.empty()) text += ", ";
    text += take_item(ranks);
  }
  return ranks.empty() ? text : fmt::format("{} and {} more", text, ranks.size());
}

std::string name_ranks(std::span<const int> ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + list_ranks(ranks);
}

std::string describe_duration(std::int64_t seconds) {
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

}  // namespace tutti::wire
