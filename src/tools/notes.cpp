#include "tools/notes.hpp"

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "coll/coll.hpp"
#include "comm/world.hpp"
#include "engine/peers.hpp"
#include "engine/wait.hpp"
#include "tools/messages.hpp"

namespace tutti::tools {
namespace {

NoteReader note_reader = nullptr;

// Under the lock of lane 0, which carries the notes that go as messages.
struct NoteTraffic {
  std::map<PeerId, Tally> exchanges;
  bool closed = false;
};
Immortal<NoteTraffic> traffic;

void read_message(PeerId from, Bytes note) {
  ++traffic->exchanges[from].received;
  read_note(note);
}

void send_as_message(PeerId to, Bytes note) {
  // Only MPI_Finalize keeps the other rank from exiting, and a message to one that has would end the job.
  if (comm::world_state() != comm::WorldState::running) return;
  engine::Lane& lane = engine::lane(0);
  const std::lock_guard hold{lane};
  if (traffic->closed) return;
  ++traffic->exchanges[to].sent;
  send_message(lane.channel(to), Subject::note, note);
  lane.channel(to).expect_answer();
  lane.nudge_peers();
}

}  // namespace

void read_note(Bytes note) {
  Decoder decoder{note};
  const auto topic = decoder.get<wire::Topic>();
  note_reader(topic, decoder);
}

void listen_for_notes(NoteReader reader) {
  note_reader = reader;
  set_reader(Subject::note, read_message);
}

void send_note(int rank, Bytes note) {
  if (rank == bootstrap::job().rank) return read_note(note);
  if (bootstrap::client().relays_notes()) return bootstrap::client().send_note(note, rank);
  send_as_message(PeerId{rank}, note);
}

void close_notes() {
  if (bootstrap::client().relays_notes() || bootstrap::job().size == 1) return;
  coll::barrier(comm::closing_comm());
  {
    const std::lock_guard hold{engine::lane(0)};
    traffic->closed = true;
  }
  engine::drain();
}

std::vector<Tally> count_exchanges() {
  std::map<PeerId, Tally> by_peer;
  const auto add = [&](PeerId peer, Count sent, Count received) {
    Tally& total = by_peer[peer];
    total = {to_int(peer), total.sent + sent, total.received + received};
  };
  engine::for_each_lane([&](engine::Lane& lane) {
    for (const auto& channel : lane.channels()) {
      add(channel->peer, channel->traffic().messages_sent, channel->traffic().messages_received);
    }
    if (lane.number != 0) return;
    for (const auto& [peer, notes] : traffic->exchanges) add(peer, -notes.sent, -notes.received);
  });
  std::vector<Tally> exchanges;
  for (const auto& [peer, exchange] : by_peer) {
    if (exchange.sent != 0 || exchange.received != 0) exchanges.push_back(exchange);
  }
  return exchanges;
}

}  // namespace tutti::tools
