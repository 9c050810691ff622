#pragma once

#include <optional>
#include <string>

#include "base/types.hpp"
#include "os/descriptor.hpp"

namespace tutti::wire {

// A published name as a private file in the home folder, where the user's jobs on other hosts find it. It is locked for
// as long as it holds, so one that a killed job has left does not count. With no folder to write in, nothing happens.
class NameFile {
 public:
  NameFile(std::string_view service, JobId publisher, std::string_view port);
  NameFile(const NameFile&) = delete;
  ~NameFile();

 private:
  std::string path_;
  os::Descriptor file_;
};

// The port that the asker's own job has published, or else the one that another published last.
std::optional<std::string> find_in_name_files(std::string_view service, JobId asker);

}  // namespace tutti::wire
