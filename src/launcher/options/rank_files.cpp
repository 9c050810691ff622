#include "launcher/options/rank_files.hpp"

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/options/hosts.hpp"
#include "os/files.hpp"

namespace tutti::launcher {
namespace {

// Without comments and blank ones.
std::vector<std::string> lines_of_rank_file(const std::string& path) {
  constexpr std::size_t kLargest = 1 << 26;
  const auto text = os::read_file(path, kLargest);
  if (!text) fail_with_errno("read " + path, ErrorClass::arg);
  if (text->size() == kLargest) fail(ErrorClass::arg, "{} is too large for a list of ranks.", path);
  std::vector<std::string> lines;
  for (const std::string_view line :
       split(std::string_view{*text}.substr(text->starts_with("\xEF\xBB\xBF") ? 3 : 0), "\r\n")) {
    if (const std::string_view said = trim(line.substr(0, line.find('#'))); !said.empty()) lines.emplace_back(said);
  }
  if (lines.empty()) fail(ErrorClass::arg, "{} places no rank.", path);
  return lines;
}

std::string checked_host(std::string_view word, const std::string& path) {
  const bool is_relative = lower_case(word).starts_with("+n") && parse_integer(word.substr(2)) >= 0;
  return is_relative ? std::string{word} : parse_hostfile(word, path).front().name;
}

}  // namespace

RankFile read_rank_file(const std::string& path) {
  std::map<std::int64_t, std::pair<std::string, std::string>> by_rank;
  for (const std::string& line : lines_of_rank_file(path)) {
    const std::vector<std::string_view> words = split(line, " \t=");
    const bool is_sound = words.size() == 5 && lower_case(words[0]) == "rank" && parse_integer(words[1]) >= 0 &&
                          lower_case(words[3]).starts_with("slot");
    if (!is_sound ||
        !by_rank.try_emplace(parse_integer(words[1]).value_or(0), checked_host(words[2], path), words[4]).second)
      fail(ErrorClass::arg, "{} has the line '{}'. Write one for each rank, such as: rank 0=node1 slot=1:0-2", path,
           printable(line.substr(0, 80)));
  }
  RankFile file;
  for (const auto& [rank, place] : by_rank) {
    if (rank != std::ssize(file.hosts)) fail(ErrorClass::arg, "{} has no line for rank {}.", path, file.hosts.size());
    file.hosts.push_back(place.first);
    file.slots.push_back(place.second);
  }
  return file;
}

std::vector<std::string> read_host_sequence(const std::string& path) {
  std::vector<std::string> hosts = lines_of_rank_file(path);
  for (std::string& line : hosts) line = checked_host(line, path);
  return hosts;
}

}  // namespace tutti::launcher
