#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <mutex>

#include "bootstrap/methods.hpp"
#include "bootstrap/own_daemon.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/process.hpp"
#include "wire/contact.hpp"

namespace tutti::bootstrap {
namespace {

static_assert(kToLauncher == wire::Note::kLauncher && kToAllRanks == wire::Note::kAllRanks);

class MpiexecClient final : public Client {
 public:
  MpiexecClient(const Job& job, os::Descriptor line, std::vector<std::string> host_names)
      : job_{job}, line_{std::move(line)}, host_names_{std::move(host_names)} {}

  void publish_address(std::string_view record) override {
    send(wire::Address{job_.id, job_.rank, std::string{record}});
  }
  void request_address(int world_rank) override { send(wire::AddressQuery{job_.id, world_rank}); }
  std::string host_name_of(int world_rank) override { return host_names_[job_.host_of(world_rank)]; }

  bool relays_notes() const override { return true; }
  void send_note(Bytes note, int destination) override {
    send(wire::Note{job_.id, job_.rank, destination, {note.begin(), note.end()}});
  }

  int descriptor() const override { return line_.get(); }

  void serve(Listener& listener) override {
    const std::lock_guard lock{reading_};
    std::byte piece[4096];
    ssize_t got = 0;
    while ((got = recv(line_.get(), piece, sizeof piece, MSG_DONTWAIT)) > 0) {
      reader_.feed({piece, static_cast<std::size_t>(got)});
      while (const auto frame = reader_.next()) deliver(*frame, listener);
    }
    if (got == 0 || errno == ECONNRESET) die_with_launcher();
  }

  void set_in_use(bool in_use) override { send(wire::InUse{in_use}); }

  void abort(int status) override { send(wire::Abort{status}); }

 private:
  template <class Message>
  void send(const Message& message) {
    const auto bytes = wire::Frame::of(message).encode();
    const std::lock_guard lock{writing_};
    if (!os::write_all(line_.get(), bytes) && (errno == EPIPE || errno == ECONNRESET)) die_with_launcher();
  }

  static void deliver(const wire::Frame& frame, Listener& listener) {
    if (frame.kind == wire::Kind::address) {
      auto address = frame.as<wire::Address>();
      listener.on_address(address.rank, std::move(address.record));
    } else if (frame.kind == wire::Kind::rank_lost) {
      listener.on_rank_lost(frame.as<wire::RankLost>().rank);
    } else {
      listener.on_note(frame.as<wire::Note>().bytes);
    }
  }

  const Job& job_;
  const os::Descriptor line_;
  const std::vector<std::string> host_names_;
  std::mutex writing_;
  std::mutex reading_;
  wire::FrameReader reader_;
};

os::Delivery open_inherited_mailbox(const wire::Contact& contact) {
  struct stat file {};
  const bool inherited = fstat(contact.mailbox, &file) == 0 && S_ISSOCK(file.st_mode) &&
                         static_cast<std::int64_t>(file.st_ino) == contact.mailbox_inode;
  if (!inherited) return {};
  const os::Descriptor mailbox{contact.mailbox};
  return os::receive_with_descriptors(mailbox.get());
}

// Empty if this process is no rank, but only inherited a rank's environment.
os::Delivery claim_mailbox(const wire::Contact& contact) {
  os::Descriptor mailbox;
  const auto answer = wire::ask(contact.socket_name, wire::Frame::of(wire::Claim{contact.job, contact.rank}), &mailbox);
  if (!answer) {
    fail(ErrorClass::other,
         "This process was started as rank {}, but cannot reach mpiexec, which has ended or is in another container. "
         "To run it alone, unset {}.",
         contact.rank, wire::kContactVariable);
  }
  if (!answer->yes) fail(ErrorClass::other, "{}", answer->text);
  return mailbox ? os::receive_with_descriptors(mailbox.get()) : os::Delivery{};
}

// 0 if that process is outside our namespace.
pid_t maker_of(int socket) {
  ucred maker{};
  socklen_t size = sizeof maker;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &maker, &size);
  return maker.pid;
}

}  // namespace

std::unique_ptr<Client> join_mpiexec(Job& job) {
  const auto contact = wire::Contact::parse(os::variable(wire::kContactVariable));
  if (!contact) return nullptr;
  os::Delivery delivery = open_inherited_mailbox(*contact);
  if (delivery.bytes.empty()) delivery = claim_mailbox(*contact);
  if (delivery.bytes.empty()) return start_alone(job);

  const auto welcome = Decoder{delivery.bytes}.get<wire::Welcome>();
  if (welcome.protocol != wire::kLauncherProtocol) {
    fail(ErrorClass::other, "This mpiexec is from another version of Tutti. Use the one beside this library.");
  }
  wire::JobDescription description = read_description(delivery.descriptors.at(2).get(), job.seating);
  job.rank = contact->rank;
  job.app_number = welcome.app_number;
  job.app_size = welcome.app_size;
  job.mixes_machines = welcome.mixes_machines != 0;
  job.host_memory = std::move(delivery.descriptors[1]);
  job.ancestor = maker_of(delivery.descriptors[0].get());
  adopt_description(description, job);
  adopt_daemon(contact->socket_name);
  return std::make_unique<MpiexecClient>(job, std::move(delivery.descriptors[0]), std::move(description.host_names));
}

}  // namespace tutti::bootstrap
