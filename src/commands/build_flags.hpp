#pragma once

#include <string>
#include <vector>

namespace tutti::commands {

using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// What a compiler needs to build against this installation, for one ABI.
class BuildFlags {
 public:
  explicit BuildFlags(const std::string& abi);

  void add_shmem();
  void add_spellings();
  // Those that `make_modules` made for it, if there are any.
  void add_modules_of(const std::string& compiler);
  [[noreturn]] void make_modules(const Words& compiler, const Words& options) const;

  const Words& include_folders() const { return include_folders_; }
  const Words& library_folders() const { return library_folders_; }
  const Words& libraries() const { return libraries_; }

  Words compile() const;
  Words before_objects() const;
  Words link() const;
  void warn_of_other_abis(const Words& arguments) const;

 private:
  std::string names_folder() const { return prefix_ + "/lib/tutti/" + abi_; }
  // The installation's own, and the user's.
  Words module_folders(const std::string& compiler) const;

  std::string prefix_;
  std::string abi_;
  Words include_folders_;
  Words library_folders_;
  Words run_folders_;
  Words libraries_;
};

}  // namespace tutti::commands
