// Nonblocking and persistent collectives.
#include <mutex>

#include "coll/routines.hpp"
#include "engine/lane.hpp"
#include "engine/spare_memory.hpp"
#include "engine/wait.hpp"

namespace tutti::coll {
namespace {

class Operation final : public Request, private engine::Task {
 public:
  Operation(Comm& communicator, Signature signature, Body body, bool unattended)
      : body_{std::move(body)}, call_{communicator, signature} {
    comm = &communicator;
    persistent = signature.form == Form::persistent;
    active = !persistent;
    runs_unattended = unattended;
  }

  static void* operator new(std::size_t size) { return engine::take_block(size); }
  static void operator delete(void* block) { engine::give_block(block, sizeof(Operation)); }

  // The first steps are taken at once, so that other ranks need not wait for this one's next call.
  void start() override {
    begun_ = false;
    call_.reset();
    if (advance() != Step::finished) engine::lane_of(comm->context).tasks.add(*this);
    engine::flush_held_frames();
  }

  void list_needs(std::vector<Need>& needs) const override { call_.list_needs(needs); }

  std::string explain_error() const override {
    return call_.error() ? fmt::format("In {}: {}", call_.signature.function(), call_.error()->detail) : "";
  }

 private:
  Step advance() override {
    if (!(begun_ ? call_.advance() : begin())) return Step::idle;
    if (!call_.has_ended()) return Step::progressed;
    call_.end();
    ++call_.series.calls_ended;
    finish(call_.error() ? call_.error()->kind : ErrorClass::success);
    return Step::finished;
  }

  bool begin() {
    if (!call_.is_its_turn()) return false;
    begun_ = true;
    call_.begin(body_);
    return true;
  }

  Body body_;
  Collective call_;
  bool begun_ = false;
};

}  // namespace

Request& start(Comm& comm, Signature signature, Body body, bool runs_unattended) {
  auto& operation = *new Operation{comm, signature, std::move(body), runs_unattended};
  if (operation.active) operation.start();
  return operation;
}

}  // namespace tutti::coll
