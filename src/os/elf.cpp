#include "os/elf.hpp"

#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <cstring>

#include "os/descriptor.hpp"

namespace tutti::os {
namespace {

constexpr std::size_t kMostEntries = 4096;
constexpr std::size_t kLongestName = 256;

// As many of the `count` as the file has.
template <class T>
std::vector<T> read_array(const Descriptor& file, std::size_t offset, std::size_t count) {
  std::vector<T> items(std::min(count, kMostEntries));
  const ssize_t got = pread(file.get(), items.data(), items.size() * sizeof(T), static_cast<off_t>(offset));
  items.resize(got < 0 ? 0 : got / sizeof(T));
  return items;
}

std::size_t file_offset(const std::vector<ElfW(Phdr)>& segments, ElfW(Addr) address) {
  for (const auto& segment : segments) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
      return address - segment.p_vaddr + segment.p_offset;
    }
  }
  return 0;
}

}  // namespace

int machine_of(const std::string& path) {
  const auto header = read_array<ElfW(Ehdr)>(Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)}, 0, 1);
  return header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ? 0 : header[0].e_machine;
}

std::optional<Linkage> read_linkage(const std::string& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  const auto header = read_array<ElfW(Ehdr)>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_phentsize != sizeof(ElfW(Phdr))) {
    return std::nullopt;
  }
  const auto segments = read_array<ElfW(Phdr)>(file, header[0].e_phoff, header[0].e_phnum);
  const auto dynamic =
      std::find_if(segments.begin(), segments.end(), [](const auto& segment) { return segment.p_type == PT_DYNAMIC; });
  if (dynamic == segments.end()) return std::nullopt;

  const auto entries = read_array<ElfW(Dyn)>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(ElfW(Dyn)));
  std::size_t strings = 0;
  for (const auto& entry : entries) {
    if (entry.d_tag == DT_STRTAB) strings = file_offset(segments, entry.d_un.d_ptr);
  }
  Linkage linkage;
  for (const auto& entry : entries) {
    if (entry.d_tag == DT_RPATH) linkage.has_rpath = true;
    if (entry.d_tag != DT_NEEDED) continue;
    const auto name = read_array<char>(file, strings + entry.d_un.d_val, kLongestName);
    linkage.needed.emplace_back(name.begin(), std::find(name.begin(), name.end(), '\0'));
  }
  return linkage;
}

}  // namespace tutti::os
