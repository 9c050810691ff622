#include "engine/peers.hpp"

#include <charconv>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "engine/directory.hpp"
#include "engine/engine.hpp"
#include "engine/lane.hpp"
#include "host/host.hpp"

// An address record is "tcp=...|ofi=...". A card is "job|rank|secret|host|" and then the record.
namespace tutti::engine {
namespace {

struct Stranger {
  ProcessId id;
  std::string host_name = "another host";
  bootstrap::Secret secret{};
};

struct Directory {
  std::mutex mutex;
  std::vector<Stranger> strangers;  // the processes of other jobs, numbered on from our job's size
  std::map<ProcessId, PeerId> numbers;
  std::unordered_map<PeerId, std::optional<std::string>> records;  // empty while the launcher is being asked

  std::set<std::pair<std::string, std::string>> shunned;  // hosts and transports
  std::string card_record;                                // ours, without the rails

  Stranger& stranger(PeerId peer) { return strangers[to_int(peer) - bootstrap::job().size]; }
};

Immortal<Directory> directory;
bool shares_memory = true;

bool is_own_job(PeerId peer) { return to_int(peer) < bootstrap::job().size; }

std::string address_in(std::string_view record, std::string_view transport_name) {
  for (const std::string_view entry : split(record, "|")) {
    const std::size_t equals = entry.find('=');
    if (entry.substr(0, equals) == transport_name) return std::string{entry.substr(equals + 1)};
  }
  return {};
}

std::string host_name_of(PeerId peer) {
  if (is_own_job(peer)) return bootstrap::client().host_name_of(to_int(peer));
  const std::lock_guard hold{directory->mutex};
  return directory->stranger(peer).host_name;
}

template <class Number>
bool parse_hex(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return error == std::errc{} && end == text.data() + text.size();
}

std::optional<Stranger> read_card(const std::vector<std::string_view>& fields) {
  Stranger stranger;
  std::uint64_t job = 0;
  if (fields.size() < 5 || fields[2].size() != 2 * stranger.secret.size()) return std::nullopt;
  if (!parse_hex(fields[0], job) || !parse_hex(fields[1], stranger.id.rank)) return std::nullopt;
  for (std::size_t i = 0; i < stranger.secret.size(); ++i) {
    std::uint8_t byte = 0;
    if (!parse_hex(fields[2].substr(2 * i, 2), byte)) return std::nullopt;
    stranger.secret[i] = std::byte{byte};
  }
  stranger.id.job = JobId{job};
  stranger.host_name = fields[3];
  return stranger;
}

}  // namespace

void set_memory_sharing(bool with_other_ranks) { shares_memory = with_other_ranks; }

std::string set_own_addresses(std::span<const std::unique_ptr<transport::Transport>> networks) {
  std::string record;
  for (const auto& network : networks) record += fmt::format("{}={}|", network->name(), network->address());
  if (record.empty()) record = "none=|";
  const std::lock_guard hold{directory->mutex};
  directory->card_record = record;
  for (const auto& network : networks) {
    for (std::size_t index = 0; index < network->rails.size(); ++index)
      record += fmt::format("{}={}|", rail_name(*network, index), network->rails[index]->address());
  }
  directory->records[self()] = record;
  return record;
}

void learn_addresses(PeerId peer, std::string record) {
  {
    const std::lock_guard hold{directory->mutex};
    auto& known = directory->records[peer];
    if (known) return;
    known = std::move(record);
  }
  for_each_lane([peer](Lane& lane) { lane.on_contact_known(peer); });
}

PeerId self() { return PeerId{bootstrap::job().rank}; }

ProcessId process_id(PeerId peer) {
  if (is_own_job(peer)) return {bootstrap::job().id, to_int(peer)};
  const std::lock_guard hold{directory->mutex};
  return directory->stranger(peer).id;
}

PeerId peer_id(ProcessId id) {
  const bootstrap::Job& job = bootstrap::job();
  if (id.job == job.id && id.rank >= 0 && id.rank < job.size) return PeerId{static_cast<int>(id.rank)};
  const std::lock_guard hold{directory->mutex};
  const PeerId next{job.size + static_cast<int>(directory->strangers.size())};
  const auto [entry, is_new] = directory->numbers.try_emplace(id, next);
  if (is_new) directory->strangers.push_back({id});
  return entry->second;
}

bool knows_other_jobs() {
  const std::lock_guard hold{directory->mutex};
  return !directory->strangers.empty();
}

bool is_local(PeerId peer) { return shares_memory ? host().place_of(peer) >= 0 : peer == self(); }

std::int64_t host_of(PeerId peer) {
  return shares_memory && is_own_job(peer) ? bootstrap::job().host_of(to_int(peer)) : to_int(peer);
}

std::string describe(PeerId peer) {
  return fmt::format("rank {}{} on {}", process_id(peer).rank, is_own_job(peer) ? "" : " of another job",
                     host_name_of(peer));
}

std::optional<transport::Contact> find_contact(PeerId peer, std::string_view transport_name) {
  std::unique_lock hold{directory->mutex};
  const auto [entry, is_new] = directory->records.try_emplace(peer);
  const std::optional<std::string> record = entry->second;
  const bootstrap::Secret secret = is_own_job(peer) ? bootstrap::job().secret : directory->stranger(peer).secret;
  hold.unlock();
  if (record) {
    transport::Contact contact{process_id(peer), host_name_of(peer), secret, address_in(*record, transport_name)};
    hold.lock();
    if (directory->shunned.contains({contact.host_name, std::string{transport_name}})) contact.address.clear();
    return contact;
  }
  if (is_new && is_own_job(peer)) bootstrap::client().request_address(to_int(peer));
  return std::nullopt;
}

void shun_path(PeerId peer, std::string_view transport_name) {
  const std::string host_name = host_name_of(peer);
  const std::lock_guard hold{directory->mutex};
  directory->shunned.emplace(host_name, transport_name);
}

std::string own_card() {
  start_network();
  const bootstrap::Job& job = bootstrap::job();
  std::string secret;
  for (const std::byte byte : job.secret) secret += fmt::format("{:02x}", static_cast<unsigned>(byte));
  const std::lock_guard hold{directory->mutex};
  return fmt::format("{:x}|{:x}|{}|{}|{}", static_cast<std::uint64_t>(job.id), job.rank, secret,
                     job.host_name.empty() ? "localhost" : job.host_name, directory->card_record);
}

PeerId meet(std::string_view card) {
  const auto fields = split(card, "|");
  const auto stranger = read_card(fields);
  if (!stranger) fail(ErrorClass::port, "The port's name is damaged. Pass it exactly as MPI_Open_port gave it.");
  start_network();
  const PeerId peer = peer_id(stranger->id);
  if (!is_own_job(peer)) {
    const std::lock_guard hold{directory->mutex};
    directory->stranger(peer) = *stranger;
  }
  learn_addresses(peer, std::string{card.substr(fields[4].data() - card.data())});
  return peer;
}

}  // namespace tutti::engine
