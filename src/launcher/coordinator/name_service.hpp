#pragma once

#include <map>
#include <set>
#include <string>

#include "launcher/tree/tree.hpp"
#include "wire/name_files.hpp"

namespace tutti::launcher {

// The names that this launcher's jobs have published. Other jobs on the host find each through a socket named for it,
// and those elsewhere through a file.
class NameService {
 public:
  explicit NameService(Tree& tree) : tree_{tree} {}

  void serve(const wire::NameRequest& request, Asker asker);

 private:
  Tree& tree_;
  std::map<std::string, std::string> ports_;
  std::map<std::string, wire::NameFile> files_;
  std::set<std::string> topics_;
};

}  // namespace tutti::launcher
