#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "launcher/tree/orders.hpp"

namespace tutti::launcher {

// Where the ranks' output goes, and how it looks. Each text is a pattern, and empty if it is not wanted.
struct OutputStyle {
  std::string tag;
  std::string output_file;
  std::string errors_file;
  bool merges_errors = false;
  bool has_time = false;
};

// `pattern` with the rank for %r, the host for %h and one percent sign for two.
std::string fill_pattern(std::string_view pattern, std::string_view rank, std::string_view host);
// The pattern that stands for exactly `text`.
std::string literal_pattern(std::string_view text);

// Keeps apart the lines of the ranks that write to one place.
class LineMerger {
 public:
  // What to write: with `tag` before each line, and after a newline if another rank's line was cut off.
  std::string add(Output output, std::string_view tag);

 private:
  std::optional<ProcessId> unfinished_;
  bool may_be_continued_ = false;
};

// Keeps no file open, since a job may have more ranks than a process can have descriptors.
class OutputFiles {
 public:
  // The first call for a path makes its folders and empties the file.
  void append(const std::string& path, Output output, std::string_view tag);

 private:
  std::map<std::string, LineMerger> mergers_;  // by path
};

}  // namespace tutti::launcher
