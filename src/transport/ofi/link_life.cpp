#include <rdma/fi_errno.h>

#include <algorithm>

#include "transport/dialect.hpp"
#include "transport/ofi/link.hpp"

namespace tutti::transport::ofi {
namespace {

// How long to wait for a peer that has said goodbye, and so may have exited.
constexpr std::int64_t kPartingTicks = kTicksPerSecond / 2;

// Counts wrap around.
bool has_reached(std::uint32_t count, std::uint32_t goal) { return static_cast<std::int32_t>(count - goal) >= 0; }

Name read_address(const Contact& contact, const Site& site) {
  const std::string_view address = without_dialect(contact.address, contact.host_name, site.host_name);
  const std::string_view provider = address.substr(0, address.find(','));
  if (provider != site.fabric.provider()) {
    fail(ErrorClass::other,
         "{} uses libfabric's provider {} and {} uses {}. Set FI_PROVIDER, or TUTTI_TRANSPORTS=shm,tcp.",
         contact.host_name, provider, site.host_name, site.fabric.provider());
  }
  const auto name = Name::parse(address.substr(std::min(provider.size() + 1, address.size())));
  if (!name) fail(ErrorClass::other, "The fabric address from {} is damaged.", contact.host_name);
  return *name;
}

}  // namespace

void OfiLink::call(const Contact& contact) {
  if (is_up() || (call_ && !call_->is_abandoned)) return;
  Site& site = board_.site;
  try {
    const auto address = board_.port->insert(read_address(contact, site));
    if (!address) fail(ErrorClass::other, "libfabric ({}) refuses its address.", site.fabric.describe());

    // A fabric does not tell an absent process from a stopped one.
    const std::lock_guard hold{site.mutex};
    const bool is_doubtful = !site.hosts_reached.contains(contact.host_name) || contact.id.job != site.self.job;
    const std::int64_t ticks = is_doubtful ? site.patience.first_contact : site.patience.silence;
    const Hello hello = make_hello(site.self, contact.id, board_.lane);
    call_ = std::make_unique<Call>(Call{
        Greeting::seal(Greeting::Role::call, hello, board_.port->name(), own_ticket_, contact.secret), contact.secret,
        *address,
        fmt::format("{} has had no answer from {} over {} for {} s. Check the fabric, or set TUTTI_TRANSPORTS=shm,tcp.",
                    site.host_name, contact.host_name, site.fabric.describe(), ticks / kTicksPerSecond),
        ticks, contact.host_name});
    owe();
  } catch (const Error& error) {
    suspect(error.detail, 0);
  }
}

void OfiLink::on_call(const Greeting& greeting) {
  const wire::Secret& secret = board_.site.secret;
  come_up(greeting.name, greeting.open(secret).value_or(Ticket{}));
  answer_ = std::make_unique<Greeting>(
      Greeting::seal(Greeting::Role::answer, greeting.hello, board_.port->name(), own_ticket_, secret));
  answer_->envelope.link = greeting.masked_ticket.link;
  owe();
}

void OfiLink::on_answer(const Greeting& greeting) {
  if (!call_ || greeting.hello.challenge != call_->greeting.hello.challenge) return;
  const auto ticket = greeting.open(call_->secret);
  if (ticket && greeting.role == Greeting::Role::answer) return come_up(greeting.name, *ticket);
  if (!ticket) return;
  note_host_reached();
  call_->ticks_left = board_.site.patience.silence;
}

void OfiLink::note_host_reached() {
  const std::lock_guard hold{board_.site.mutex};
  board_.site.hosts_reached.insert(call_->host_name);
}

// If both sides call at once, each learns the same name and ticket twice.
void OfiLink::come_up(const Name& name, Ticket ticket) {
  if (is_up()) return;
  const auto address = call_ && board_.lane == 0 ? call_->address : board_.port->insert(name);
  if (!address) return suspect(fmt::format("libfabric ({}) refuses its address.", board_.site.fabric.describe()), 0);
  address_ = *address;
  peers_ticket_ = ticket;
  if (call_) note_host_reached();
  call_.reset();
}

void OfiLink::owe() {
  if (!std::exchange(is_owing_, true)) board_.owing.push_back(this);
}

void OfiLink::ask() {
  owes_question_ = true;
  if (!std::exchange(awaits_answer_, true)) silent_ticks_ = 0;
  owe();
}

long OfiLink::send_status(bool is_question) {
  Status status;
  std::memset(&status, 0, sizeof status);
  status.envelope = envelope(Type::status);
  status.sent = sent_;
  status.received = received_;
  status.is_question = is_question;
  status.is_goodbye = own_goodbye_ == sent_;
  return send_from_slot(bytes_of(status), address_, FI_TRANSMIT_COMPLETE);
}

void OfiLink::on_status(const Status& status) {
  silent_ticks_ = 0;
  if (has_reached(status.received, confirmed_)) confirmed_ = status.received;
  if (status.is_goodbye) peers_goodbye_ = status.sent;
  if (status.is_question) {
    answer_at_ = status.sent;
    owe();
  } else {
    awaits_answer_ = false;
  }
}

bool OfiLink::pay_debts() {
  bool paid = true;
  const auto settles = [&](long result) {
    paid &= result != -FI_EAGAIN;
    return result != -FI_EAGAIN;
  };
  if (call_ && call_->is_due && !call_->is_abandoned)
    call_->is_due = !settles(send_from_slot(bytes_of(call_->greeting), call_->address, 0));
  if (is_up() && !is_lost_) {
    if (answer_ && settles(send_from_slot(bytes_of(*answer_), address_, 0))) answer_.reset();
    if (answer_at_ && has_reached(received_, *answer_at_) && settles(send_status(false))) answer_at_.reset();
    if (owes_question_ && settles(send_status(true))) owes_question_ = false;
    for (RemoteCopy& transfer : transfers_) paid &= transfer.post();
  }
  is_owing_ = !paid;
  return paid;
}

bool OfiLink::is_excused() const { return has_left_ || (peers_goodbye_ && has_reached(*peers_goodbye_, received_)); }

void OfiLink::suspect(std::string why, std::int64_t ticks_until_report) {
  if (!loss_.empty() || is_lost_) return;
  loss_ = std::move(why);
  ticks_until_report_ = ticks_until_report;
}

bool OfiLink::tick() {
  if (is_lost_) return false;
  if (call_ && !call_->is_abandoned) tick_call();
  if (is_up()) tick_silence();
  if (loss_.empty() || ticks_until_report_-- > 0) return false;
  if (!is_up() && board_.sink.find_detour(peer_, loss_)) {
    loss_.clear();
    if (call_) call_->is_abandoned = true;
    return true;
  }
  is_lost_ = true;
  call_.reset();
  board_.sink.on_peer_lost(peer_, std::exchange(loss_, {}));
  fail_transfers();
  return true;
}

void OfiLink::tick_call() {
  if (--call_->ticks_left < 0) suspect(call_->unreachable, 0);
  // Again each second, unless the provider is still trying.
  call_->is_due |= call_->ticks_left % kTicksPerSecond == 0 && slots_out_ == 0;
  if (call_->is_due) owe();
}

void OfiLink::tick_silence() {
  const Patience& patience = board_.site.patience;
  ++silent_ticks_;
  const auto is_awaited = [](const RemoteCopy& transfer) { return transfer.completion != nullptr; };
  if (is_excused() && std::none_of(transfers_.begin(), transfers_.end(), is_awaited)) {
    ++parting_ticks_;
    // A provider that connects on demand would go on calling a process that has exited.
    if (silent_ticks_ > patience.grace) owes_question_ = false;
  } else if (silent_ticks_ > patience.silence) {
    suspect(fmt::format("It has not answered over {} for {} s. Check the host and the fabric, or raise "
                        "TUTTI_HOST_TIMEOUT.",
                        board_.site.fabric.describe(), silent_ticks_ / kTicksPerSecond),
            0);
  } else if (silent_ticks_ % (patience.silence / 8) == 0 && slots_out_ < kMostSlotsOut) {
    owes_question_ = true;
    owe();
  }
}

// The provider may keep their slots for ever, so they stay, but nobody waits for them.
void OfiLink::fail_transfers() {
  for (RemoteCopy& transfer : transfers_) {
    if (Completion* completion = std::exchange(transfer.completion, nullptr))
      completion->complete(ErrorClass::proc_failed);
  }
}

// Neither side can know that its last word arrived. So a peer that has said goodbye itself is waited for only briefly.
bool OfiLink::drain() {
  if (!is_up() || is_lost_ || has_left_) return true;
  if (own_goodbye_ != sent_) {
    own_goodbye_ = sent_;
    parting_ticks_ = 0;
    ask();
  }
  if (parting_ticks_ >= kPartingTicks) return true;
  return confirmed_ == sent_ && !awaits_answer_ && !is_owing_ && slots_out_ == 0;
}

// The link itself stays, because it holds no connection of its own and its frames may still be on their way.
void OfiLink::leave() {
  has_left_ = true;
  loss_.clear();
  call_.reset();
  owes_question_ = false;
  fail_transfers();
}

}  // namespace tutti::transport::ofi
