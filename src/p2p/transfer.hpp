#pragma once

#include <memory>

#include "engine/lane.hpp"
#include "p2p/inspect.hpp"
#include "p2p/keyed_queues.hpp"
#include "p2p/p2p.hpp"

namespace tutti::p2p {

using engine::Stage;
struct Early;
struct DeviceState;
struct Stripes;

class Transfer;
void stage_if_short(Transfer& receive);  // in device_transfer.hpp

// One send or receive. All but the functions of Request need the lane's lock.
class Transfer final : public Request, public engine::Completion {
 public:
  enum class State : std::uint8_t {
    idle,
    posted,    // a receive that is in the matcher
    offered,   // a send whose receiver has yet to answer
    recalled,  // the same, and the receiver has been asked to drop it
    accepted,  // a receive whose sender has yet to answer
    moving,    // in the hands of the channel or the link, which will complete it
  };

  explicit Transfer(engine::Lane& home) : lane{home} { is_transfer = true; }

  // Makes a spare transfer ready for this operation.
  [[gnu::always_inline]] void prepare(const Route& route, const Buffer& data, bool sends) {
    mark_done(false);
    status = {};
    std::construct_at(&comm, &route.comm);  // a spare holds none
    channel = nullptr;
    active = true;
    is_send = sends;
    rank = route.rank;
    node.key = Key::of(route.context(), sends ? route.comm.rank : rank, route.tag);
    buffer = data;
    if (data.layout) [[unlikely]]
      layout = data.layout;
  }

  // Records that this receive has met a message of `size` bytes.
  void match(engine::Channel& from, Key message, Count size, bool was_probed = false) {
    channel = &from;
    message_size = size;
    status.source = message.source();
    status.tag = message.tag();
    status.bytes = size;
    if (size > buffer.size) [[unlikely]] {
      status.bytes = buffer.size;
      status.error = ErrorClass::truncate;
    }
    state = State::moving;
    if (!was_probed) notify(Stage::matched);
    if (buffer.is_on_device()) [[unlikely]]
      stage_if_short(*this);
  }

  [[gnu::always_inline]] void complete(ErrorClass outcome) override {
    if (outcome != ErrorClass::success || has_extras) [[unlikely]]
      return complete_slowly(outcome);
    state = State::idle;
    notify(Stage::complete);
    finish();
  }

  void notify(Stage stage) const {
    if (engine::is_observed(engine::kTransfersAreWatched)) [[unlikely]]
      report_event(stage);
  }

  // Ends it early, with this outcome or else as cancelled, unless its data is moving already.
  void withdraw(ErrorClass outcome);

  void cancel() override;
  void dispose() override;
  void list_needs(std::vector<Need>& needs) const override;
  std::string explain_error() const override;

  engine::Lane& lane;
  State state = State::idle;
  bool is_send = false;
  bool has_extras = false;  // any of the last group below is in use
  Mode mode = Mode::standard;
  int rank = 0;
  Buffer buffer;
  QueueNode<Transfer> node{};
  std::uint64_t order = 0;
  engine::Channel* channel = nullptr;  // once the other side is known
  Count message_size = 0;
  Transfer* next_spare = nullptr;
  std::unique_ptr<std::string> device_failure;  // explains ErrorClass::other
  Ref<const Datatype> layout;                   // keeps the buffer's

  std::unique_ptr<transport::Exposure> exposure;
  int claim = -1;                  // its counter in Resident::claims
  std::uint32_t sender_token = 0;  // of an offer that it is reading, to be answered at the end
  Early* fills = nullptr;          // it is the library's own, and fetches that message's data
  std::shared_ptr<DeviceState> on_device;
  std::shared_ptr<Stripes> stripes;
  ErrorClass recalled_for = ErrorClass::success;

 private:
  void start() override;
  void complete_slowly(ErrorClass outcome);
  void report_event(Stage stage) const;
};

// Names a transfer in messages between ranks. It is never zero.
inline std::uint32_t token_of(const Transfer& transfer) { return transfer.index(); }
inline Transfer& transfer_of(std::uint32_t token) { return static_cast<Transfer&>(*find_object<Request>(token)); }

}  // namespace tutti::p2p
