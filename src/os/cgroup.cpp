#include "os/cgroup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "os/files.hpp"

namespace tutti::os {

std::vector<CgroupFolder> cgroup_folders(std::string_view controller) {
  std::vector<CgroupFolder> folders;
  const std::string memberships = read_file("/proc/self/cgroup").value_or("");
  for (std::string_view line : split(memberships, "\n")) {  // number:controllers:path
    line.remove_prefix(line.find(':') + 1);
    const auto controllers = split(line.substr(0, line.find(':')), ",");
    const bool unified = controllers.empty();
    if (!unified && std::count(controllers.begin(), controllers.end(), controller) == 0) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : fmt::format("/sys/fs/cgroup/{}", controller);
    std::string_view path = line.substr(line.find(':') + 1);
    for (path = path == "/" ? "" : path;; path = directory_name(path)) {
      folders.push_back({root + std::string{path}, unified});
      if (!path.starts_with('/')) break;
    }
  }
  return folders;
}

}  // namespace tutti::os
