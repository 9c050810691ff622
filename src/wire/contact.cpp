#include "wire/contact.hpp"

#include <bit>
#include <climits>

#include "base/text.hpp"
#include "base/version.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/random.hpp"

namespace tutti::wire {

std::string Contact::format() const {
  return fmt::format("{} {} {} {} {}", socket_name, static_cast<std::int64_t>(job), rank, mailbox, mailbox_inode);
}

std::optional<Contact> Contact::parse(std::string_view text) {
  const auto words = split(text, " ");
  if (words.size() != 5) return std::nullopt;
  const auto number = [&](int index) { return parse_integer(words[index]).value_or(-1); };
  return Contact{.socket_name = std::string{words[0]},
                 .job = static_cast<JobId>(number(1)),
                 .rank = static_cast<int>(number(2)),
                 .mailbox = static_cast<int>(number(3)),
                 .mailbox_inode = number(4)};
}

std::string daemon_socket_prefix() { return fmt::format("tutti.job.{}.", geteuid()); }

std::string new_daemon_socket_name() {
  return fmt::format("{}{}.{:x}", daemon_socket_prefix(), getpid(), os::random_value<std::uint64_t>());
}

std::string socket_name_for(std::string_view purpose, std::string_view subject) {
  // A digest, because a socket's name holds only 107 bytes.
  const Proof digest = prove({}, {}, std::as_bytes(std::span{subject}));
  return fmt::format("tutti.{}.{}.{:x}", purpose, geteuid(), Decoder{digest}.get<std::uint64_t>());
}

std::string describe_build() {
  return fmt::format("Tutti {}, protocol {}, {}-bit {}-endian", kVersion, kLauncherProtocol, sizeof(void*) * CHAR_BIT,
                     std::endian::native == std::endian::little ? "little" : "big");
}

std::optional<Frame> receive_frame(int socket, os::Descriptor* enclosure) {
  FrameReader reader;
  while (true) {
    os::Delivery delivery = os::receive_with_descriptors(socket);
    if (delivery.bytes.empty()) return std::nullopt;
    if (enclosure && !delivery.descriptors.empty()) *enclosure = std::move(delivery.descriptors.front());
    reader.feed(delivery.bytes);
    if (auto frame = reader.next()) return frame;
  }
}

std::optional<Answer> ask(std::string_view socket_name, const Frame& question, os::Descriptor* enclosure) {
  const os::Descriptor connection = os::connect_locally(socket_name);
  if (!connection || !os::write_all(connection.get(), question.encode())) return std::nullopt;
  const auto frame = receive_frame(connection.get(), enclosure);
  if (!frame) return std::nullopt;
  return frame->as<Answer>();
}

}  // namespace tutti::wire
