#include "api/pack.hpp"

#include "api/routes.hpp"
#include "base/text.hpp"
#include "datatype/external32.hpp"
#include "datatype/shape.hpp"

namespace tutti::api {
namespace {

Count stream_size(Count count, const Datatype& type) { return datatype::checked_product(count, type.size()); }

Count external_stream_size(std::string_view datarep, Count count, const Datatype& type) {
  if (lower_case(trim(datarep)) != "external32") {
    fail(ErrorClass::unsupported_datarep, "The data representation is \"{}\". Only \"external32\" can be packed.",
         datarep);
  }
  return datatype::external_size(type, stream_size(count, type));
}

// The next `length` bytes of a buffer of packed data.
MutableBytes packed_bytes(const void* buffer, Count size, Count position, Count length) {
  non_negative(size, "for the packed buffer's size", ErrorClass::arg);
  non_negative(position, "position", ErrorClass::arg);
  if (length == 0) return {};
  if (!buffer) fail(ErrorClass::buffer, "The packed buffer is a null pointer.");
  if (length > size - position) {
    fail(ErrorClass::truncate, "{} bytes from position {} do not lie within the packed buffer's {}. {}", length,
         position, size, "MPI_Pack_size and MPI_Pack_external_size tell the room that data needs.");
  }
  return {Buffer::of(buffer, size).data + position, static_cast<std::size_t>(length)};
}

}  // namespace

void pack_size(Count incount, Datatype& type, Comm&, Count& size) { size = stream_size(incount, type); }

void pack(const void* inbuf, Count incount, Datatype& type, void* outbuf, Count outsize, Count& position, Comm& comm) {
  const MutableBytes packed = packed_bytes(outbuf, outsize, position, stream_size(incount, type));
  copy(buffer_on(comm, inbuf, incount, type), Buffer::of(packed).classified(comm.has_only_host_buffers));
  position += std::ssize(packed);
}

void unpack(const void* inbuf, Count insize, Count& position, void* outbuf, Count outcount, Datatype& type,
            Comm& comm) {
  const Bytes packed = packed_bytes(inbuf, insize, position, stream_size(outcount, type));
  copy(Buffer::of(packed).classified(comm.has_only_host_buffers), buffer_on(comm, outbuf, outcount, type));
  position += std::ssize(packed);
}

void pack_external_size(std::string_view datarep, Count incount, Datatype& type, Count& size) {
  size = external_stream_size(datarep, incount, type);
}

void pack_external(std::string_view datarep, const void* inbuf, Count incount, Datatype& type, void* outbuf,
                   Count outsize, Count& position) {
  const MutableBytes packed = packed_bytes(outbuf, outsize, position, external_stream_size(datarep, incount, type));
  const Buffer from = Buffer::of_program(inbuf, incount, type);
  const Buffer to = Buffer::of(packed).classified();
  std::vector<std::byte> on_host(to.is_on_device() ? packed.size() : 0);
  datatype::pack_external(from, type, 0, from.size, to.is_on_device() ? on_host.data() : packed.data());
  if (to.is_on_device()) copy(Buffer::of(on_host), to);
  position += std::ssize(packed);
}

void unpack_external(std::string_view datarep, const void* inbuf, Count insize, Count& position, void* outbuf,
                     Count outcount, Datatype& type) {
  const Bytes packed = packed_bytes(inbuf, insize, position, external_stream_size(datarep, outcount, type));
  const Buffer to = Buffer::of_program(outbuf, outcount, type);
  const Buffer from = Buffer::of(packed).classified();
  std::vector<std::byte> on_host(from.is_on_device() ? packed.size() : 0);
  if (from.is_on_device()) copy(from, Buffer::of(on_host));
  datatype::unpack_external(from.is_on_device() ? on_host.data() : packed.data(), to, type, 0, to.size);
  position += std::ssize(packed);
}

}  // namespace tutti::api
