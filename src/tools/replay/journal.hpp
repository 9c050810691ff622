#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/mapping.hpp"

namespace tutti::tools::replay {

// One rank's choices in a file: a `JournalHeader` and then entries, in the writer's byte order.

enum class Choice : std::uint32_t {
  source = 1,  // of a wildcard receive: the rank, or -1 if no message matched
  probe,       // the rank whose message was found, or -1
  flag,        // what a test said
  index,       // of the request that a call picked from several, or -1 where its picks end
  cancel,      // whether a receive was cancelled
};

struct JournalEntry {
  Choice choice;
  std::int32_t detail;  // the call's tag or number of requests, by which a departure shows
  std::int32_t value;
  std::uint32_t repeats;
};

struct JournalHeader {
  std::array<char, 12> format{"tutti-moves"};
  std::uint32_t version = 1;
  std::int32_t ranks = 0;
  std::int32_t rank = 0;
  std::int64_t seed = -1;  // if the run was shaken
  std::uint64_t entries = 0;
  std::uint64_t is_whole = 0;  // the rank reached its end
};
static_assert(sizeof(JournalEntry) == 16 && sizeof(JournalHeader) == 48);

// The file is mapped, so the kernel keeps each entry even if the process is killed at once. Only a window of it is.
class JournalWriter {
 public:
  JournalWriter(std::string path, const JournalHeader& header);

  // A run of equal entries is stored once, unless the value may still change. Returns the entry's number.
  std::uint64_t add(Choice choice, int detail, int value);
  void set_value(std::uint64_t number, int value);
  void finish();

 private:
  JournalHeader& header() const { return *reinterpret_cast<JournalHeader*>(head_.data()); }
  // Null if it is outside the window.
  JournalEntry* find(std::uint64_t number) const;
  os::Mapping map(std::uint64_t offset, std::size_t size) const;

  std::string path_;
  os::Descriptor file_;
  os::Mapping head_;
  os::Mapping window_;
  std::uint64_t window_offset_ = 0;
};

class JournalReader {
 public:
  // Fails, saying why, unless the file is a complete record of that rank of such a job.
  JournalReader(std::string path, int rank, int ranks);

  const JournalHeader& header() const { return header_; }
  // One of its repeats at a time. Nothing at the end.
  std::optional<JournalEntry> next();

 private:
  std::string path_;
  os::Descriptor file_;
  JournalHeader header_;
  std::uint64_t read_ = 0;
  std::vector<JournalEntry> batch_;  // the next is last
};

}  // namespace tutti::tools::replay
