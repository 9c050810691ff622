#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tutti::os {

// What an executable or library tells the dynamic loader.
struct Linkage {
  std::vector<std::string> needed;
  bool has_rpath = false;  // DT_RPATH, which unlike DT_RUNPATH comes before LD_LIBRARY_PATH
};

// The processor that an ELF file is for, such as EM_AARCH64; 0 for any other file.
int machine_of(const std::string& path);

// Nothing if the file is no dynamically linked ELF file of this machine's word size.
std::optional<Linkage> read_linkage(const std::string& path);

}  // namespace tutti::os
