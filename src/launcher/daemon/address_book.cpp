#include "launcher/daemon/address_book.hpp"

#include <algorithm>

namespace tutti::launcher {
namespace {

// A record is told by how it differs from the one before. The middle follows.
struct [[gnu::packed]] Difference {
  std::int32_t rank;
  std::uint8_t same_start;
  std::uint8_t same_end;
  std::uint16_t middle;
};

std::map<int, std::string> unpack(std::string_view packed) {
  std::map<int, std::string> records;
  for (std::string record; !packed.empty();) {
    const auto change = Decoder{std::as_bytes(std::span{packed})}.get<Difference>();
    const std::string_view middle = packed.substr(sizeof change, change.middle);
    record.replace(change.same_start, record.size() - change.same_start - change.same_end, middle);
    records[int{change.rank}] = record;
    packed.remove_prefix(sizeof change + middle.size());
  }
  return records;
}

}  // namespace

AddressBook::Page& AddressBook::page_of(int host) {
  return pages_.try_emplace(host, Page{.addresses = {job_, host}}).first->second;
}

void AddressBook::publish(int rank, const std::string& record) {
  const std::string before = std::exchange(last_published_, record);
  const std::size_t most = std::min({before.size(), record.size(), std::size_t{UINT8_MAX}});
  Difference change{.rank = rank};
  while (change.same_start < most && before[change.same_start] == record[change.same_start]) ++change.same_start;
  while (std::size_t{change.same_start} + change.same_end < most &&
         before.rbegin()[change.same_end] == record.rbegin()[change.same_end])
    ++change.same_end;
  change.middle = record.size() - change.same_start - change.same_end;

  Page& page = page_of(placement_.host_of(rank));
  page.addresses.packed.append(reinterpret_cast<const char*>(&change), sizeof change)
      .append(record, change.same_start, change.middle);
  ++page.addresses.count;
  serve(page);
}

void AddressBook::look_up(int asking_rank, int rank) {
  Page& page = page_of(placement_.host_of(rank));
  page.waiting_ranks.emplace_back(asking_rank, rank);
  serve(page);
}

void AddressBook::on_query(const HostQuery& query) {
  Page& page = page_of(query.host);
  page.waiting_nodes.push_back(query);
  serve(page);
}

void AddressBook::on_addresses(HostAddresses addresses) {
  Page& page = page_of(addresses.host);
  page.addresses = std::move(addresses);
  page.is_asked_for = false;
  serve(page);
}

void AddressBook::serve(Page& page) {
  const HostAddresses& known = page.addresses;
  std::erase_if(page.waiting_nodes, [&](const HostQuery& query) {
    if (query.known < known.count) ways_.to_node(query.asking_node, wire::Frame::of(known));
    return query.known < known.count;
  });
  const auto records = unpack(page.waiting_ranks.empty() ? std::string_view{} : known.packed);
  std::erase_if(page.waiting_ranks, [&](std::pair<int, int> wish) {
    const auto found = records.find(wish.second);
    if (found != records.end()) ways_.to_rank(wish.first, {job_, wish.second, found->second});
    return found != records.end();
  });
  if (page.waiting_nodes.empty() && page.waiting_ranks.empty()) return;
  const int next = ways_.next_node(known.host);
  if (next != ways_.own_node && !std::exchange(page.is_asked_for, true))
    ways_.to_node(next, wire::Frame::of(HostQuery{job_, known.host, known.count, ways_.own_node}));
}

}  // namespace tutti::launcher
