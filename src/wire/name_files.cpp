#include "wire/name_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "os/files.hpp"
#include "os/process.hpp"
#include "wire/contact.hpp"

namespace tutti::wire {
namespace {

std::string names_folder() {
  return os::variable("HOME").empty() ? "" : std::string{os::variable("HOME")} + "/.tutti-names";
}

std::string name_file_for(std::string_view service, JobId job) {
  return fmt::format("{}.{:x}", service_socket_name(service), static_cast<std::uint64_t>(job));
}

// Where the file system has no locks, every file counts.
bool is_held(const std::string& path) {
  struct flock lock {
    .l_type = F_RDLCK
  };
  return fcntl(os::Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC)}.get(), F_OFD_GETLK, &lock) != 0 ||
         lock.l_type != F_UNLCK;
}

}  // namespace

NameFile::NameFile(std::string_view service, JobId publisher, std::string_view port) {
  if (names_folder().empty()) return;
  path_ = os::join_path(names_folder(), name_file_for(service, publisher));
  // Another job may remove the folder, once it is empty.
  for (int tries = 0; tries < 3 && !file_; ++tries) {
    mkdir(names_folder().c_str(), 0700);
    file_ = os::Descriptor{open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  }
  if (!file_) return;
  struct flock lock {
    .l_type = F_WRLCK
  };
  fcntl(file_.get(), F_OFD_SETLK, &lock);
  // The line's end tells that it is whole.
  const std::string line = fmt::format("{}\n", port);
  os::write_all(file_.get(), std::as_bytes(std::span{line}));
  fdatasync(file_.get());
}

NameFile::~NameFile() {
  if (!file_) return;
  file_ = {};  // NFS would keep an open file under another name
  unlink(path_.c_str());
  rmdir(names_folder().c_str());
}

std::optional<std::string> find_in_name_files(std::string_view service, JobId asker) {
  std::optional<std::tuple<bool, std::filesystem::file_time_type, std::string>> best;
  std::error_code ignored;
  // Listing the folder also makes an NFS client forget which names it has missed.
  for (const auto& entry : std::filesystem::directory_iterator{names_folder(), ignored}) {
    if (entry.path().stem() != service_socket_name(service)) continue;
    const bool is_own = entry.path().filename() == name_file_for(service, asker);
    std::string port = os::read_file(entry.path()).value_or("");
    if (!port.ends_with('\n') || (!is_own && !is_held(entry.path()))) continue;
    port.pop_back();
    best = std::max(best, decltype(best){std::in_place, is_own, entry.last_write_time(ignored), port});
  }
  return best ? std::optional{std::get<std::string>(*best)} : std::nullopt;
}

}  // namespace tutti::wire
