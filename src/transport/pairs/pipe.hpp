#pragma once

#include <array>
#include <atomic>
#include <cstring>

#include "transport/frame.hpp"

namespace tutti::transport::pairs {

// Frames from one process to one other. It lies in their shared memory, and is valid as zeros.
class Pipe {
 public:
  static constexpr std::size_t kMaxFrame = 16 << 10;

  // Whoever waits sets its flag and looks once more. The other side clears it, and writes to the socket.
  alignas(kCacheLine) std::atomic<bool> reader_sleeps;
  std::atomic<bool> writer_starves;
  // That side may exit now.
  std::atomic<bool> reader_has_finished;
  std::atomic<bool> writer_has_finished;

  bool has_room() const { return written_.load(std::memory_order_relaxed) - read_ <= kSize - kLongestRecord; }
  bool has_frame() const { return written_ != read_.load(std::memory_order_relaxed); }

  void write(const Header& header, const Payload& payload) {
    const std::uint64_t at = written_.load(std::memory_order_relaxed);
    const Record record{header, payload.size()};
    std::memcpy(&data_[at % kSize], &record, sizeof record);
    payload.copy_to(&data_[at % kSize + sizeof record], MemoryKind::shared);
    written_ = end_of(at, record);
  }

  template <class Use>
  void read(Use use) {
    const std::uint64_t at = read_.load(std::memory_order_relaxed);
    Record record{};
    std::memcpy(&record, &data_[at % kSize], sizeof record);
    use(record.header, Bytes{&data_[at % kSize + sizeof record], record.size});
    read_ = end_of(at, record);
  }

 private:
  struct Record {
    Header header;
    std::size_t size;
  };
  static constexpr std::size_t kSize = 128 << 10;
  static constexpr std::size_t kLongestRecord = kMaxFrame + kCacheLine;

  static std::uint64_t end_of(std::uint64_t at, const Record& record) {
    return round_up(at + sizeof record + record.size, kCacheLine);
  }

  alignas(2 * kCacheLine) std::atomic<std::uint64_t> written_;
  alignas(2 * kCacheLine) std::atomic<std::uint64_t> read_;
  // The last record runs on past the end, instead of wrapping round.
  alignas(2 * kCacheLine) std::array<std::byte, kSize + kLongestRecord> data_;
};

}  // namespace tutti::transport::pairs
