// What travels on a connection once it is up: records, each a Preamble and then `size` bytes.
#pragma once

#include "transport/tcp/byte_queue.hpp"
#include "transport/transport.hpp"

namespace tutti::transport::tcp {

inline constexpr std::size_t kMaxFrame = 32 << 10;

struct Preamble {
  enum class Type : std::uint8_t {
    frame = 1,
    stream,   // any number of bytes, handed on as they come
    goodbye,  // if nothing follows, the end of the connection is no fault
  };

  Type type : 8;
  std::uint64_t size : 56;
  Header header;
};
static_assert(sizeof(Preamble) == 32);

// Cuts the bytes from one peer into frames for the sink. It does no I/O, and holds memory only in mid-frame.
class FrameReader {
 public:
  FrameReader(Sink& sink, PeerId peer) : sink_{sink}, peer_{peer} {}

  // False if the bytes make no sense.
  bool feed(Bytes bytes);

  // Where the next bytes can be read to with no further copy, if anywhere. They must still be fed.
  MutableBytes target() const;

  bool is_streaming() const { return stream_left_ > 0; }
  bool heard_goodbye() const { return heard_goodbye_; }
  void reset();

 private:
  // Each of these takes what it can from the front of `bytes`.
  void take_stream(Bytes& bytes);
  bool take_record(Bytes& bytes);
  bool take_piece(Bytes& bytes);

  Sink& sink_;
  PeerId peer_;
  bool heard_goodbye_ = false;
  std::uint64_t stream_left_ = 0;
  ByteQueue partial_;
};

}  // namespace tutti::transport::tcp
