#include "tools/replay/journal.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>

#include "base/error.hpp"

namespace tutti::tools::replay {
namespace {

constexpr std::size_t kJournalWindow = 256 << 10;

std::uint64_t offset_of_entry(std::uint64_t number) { return sizeof(JournalHeader) + number * sizeof(JournalEntry); }

}  // namespace

JournalWriter::JournalWriter(std::string path, const JournalHeader& header)
    : path_{std::move(path)}, file_{open(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666)} {
  if (!file_) fail_with_errno("write the record " + path_);
  head_ = map(0, sizeof header);
  this->header() = header;
}

os::Mapping JournalWriter::map(std::uint64_t offset, std::size_t size) const {
  // Or a full disk would show as SIGBUS.
  errno = posix_fallocate(file_.get(), static_cast<off_t>(offset), static_cast<off_t>(size));
  void* start = errno != 0
                    ? MAP_FAILED
                    : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(offset));
  if (start == MAP_FAILED) fail_with_errno("write the record " + path_);
  return {start, size};
}

JournalEntry* JournalWriter::find(std::uint64_t number) const {
  const std::uint64_t offset = offset_of_entry(number) - window_offset_;
  return offset < window_.size() ? reinterpret_cast<JournalEntry*>(window_.data() + offset) : nullptr;
}

std::uint64_t JournalWriter::add(Choice choice, int detail, int value) {
  const std::uint64_t number = header().entries;
  JournalEntry* const last = number > 0 && choice != Choice::source ? find(number - 1) : nullptr;
  if (last && last->choice == choice && last->detail == detail && last->value == value && last->repeats < UINT32_MAX) {
    ++last->repeats;
    return number - 1;
  }
  if (!find(number)) {
    const std::uint64_t offset = offset_of_entry(number) / kJournalWindow * kJournalWindow;
    window_ = map(offset, kJournalWindow);
    window_offset_ = offset;
  }
  *find(number) = {choice, detail, value, 1};
  std::atomic_ref{header().entries}.store(number + 1, std::memory_order_release);
  return number;
}

void JournalWriter::set_value(std::uint64_t number, int value) {
  if (JournalEntry* entry = find(number)) {
    entry->value = value;
  } else if (pwrite(file_.get(), &value, sizeof value,
                    static_cast<off_t>(offset_of_entry(number) + offsetof(JournalEntry, value))) < 0) {
    fail_with_errno("write the record " + path_);
  }
}

void JournalWriter::finish() {
  window_ = {};
  if (ftruncate(file_.get(), static_cast<off_t>(offset_of_entry(header().entries))) != 0)
    fail_with_errno("write the record " + path_);
  header().is_whole = 1;
}

JournalReader::JournalReader(std::string path, int rank, int ranks)
    : path_{std::move(path)}, file_{open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0)
    fail_with_errno(fmt::format("read {}, the record of rank {} of {}", path_, rank, ranks));
  const auto refuse = [&](const std::string& why) {
    fail(ErrorClass::other, "The record {} {}. Record the run again.", path_, why);
  };
  const JournalHeader expected;
  const ssize_t got = pread(file_.get(), &header_, sizeof header_, 0);
  if (got < 0 || header_.format != expected.format) refuse("was not written by mpiexec --record");
  if (header_.version != expected.version)
    refuse(fmt::format("has format version {}, and this Tutti reads version {}", header_.version, expected.version));
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size < sizeof header_ || header_.entries > (size - sizeof header_) / sizeof(JournalEntry))
    refuse("has been cut short");
  if (header_.ranks != ranks || header_.rank != rank) {
    fail(ErrorClass::other,
         "The record {} is of rank {} of {}, but this is rank {} of {}. Start the job as it was recorded.", path_,
         header_.rank, header_.ranks, rank, ranks);
  }
}

std::optional<JournalEntry> JournalReader::next() {
  if (batch_.empty()) {
    if (read_ == header_.entries) return std::nullopt;
    batch_.resize(std::min<std::uint64_t>(header_.entries - read_, kJournalWindow / sizeof(JournalEntry)));
    const std::size_t bytes = batch_.size() * sizeof(JournalEntry);
    if (std::cmp_not_equal(pread(file_.get(), batch_.data(), bytes, static_cast<off_t>(offset_of_entry(read_))), bytes))
      fail(ErrorClass::other, "The record {} has been cut short. Record the run again.", path_);
    read_ += batch_.size();
    std::ranges::reverse(batch_);
  }
  const JournalEntry entry = batch_.back();
  if (batch_.back().repeats-- <= 1) batch_.pop_back();
  return entry;
}

}  // namespace tutti::tools::replay
