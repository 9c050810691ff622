#include "p2p/partitioned.hpp"

#include <algorithm>
#include <atomic>

#include "engine/lane.hpp"
#include "engine/wait.hpp"
#include "p2p/buffered.hpp"

namespace tutti::p2p {
namespace {

std::atomic<Count> partitions_planned{0};

}  // namespace

Partitioned::Partitioned(const Route& route, const void* base, int partitions, Count count, const Datatype& type)
    : route_{route.comm, route.rank, route.tag, Context::Traffic::partitioned},
      whole_{Buffer::of_program(base, partitions * count, type, route.comm.has_only_host_buffers)},
      type_{&type},
      count_{count},
      partitions_{partitions} {
  comm = &route.comm;
  persistent = true;
  runs_unattended = true;
  active = false;
}

Route Partitioned::route_of(Count sender_partition) const {
  // Below kAnyTag, where no plan's tag can be.
  constexpr Count kTags = kMaxTag + kAnyTag;
  const Count serial = plan_.first_serial + sender_partition;
  return {route_.comm, route_.rank, static_cast<int>(kAnyTag - 1 - serial % kTags), route_.traffic,
          static_cast<std::uint32_t>(serial / kTags)};
}

bool Partitioned::reap() {
  for (; reaped_ < transfers_.size() && transfers_[reaped_]->is_done(); ++reaped_) {
    Request& transfer = *transfers_[reaped_];
    if (transfer.status.error != ErrorClass::success && status.error == ErrorClass::success) {
      status.error = transfer.status.error;
      explanation_ = transfer.explain_error();
    }
    transfer.dispose();
  }
  return reaped_ == transfers_.size();
}

engine::Task::Step Partitioned::finish_round(std::unique_lock<std::mutex>& hold) {
  transfers_.clear();
  reaped_ = 0;
  hold.unlock();
  finish();
  return Step::finished;
}

void Partitioned::list_needs(std::vector<Need>& needs) const {
  const std::lock_guard hold{mutex_};
  reaped_ < transfers_.size() ? transfers_[reaped_]->list_needs(needs) : Request::list_needs(needs);
}

PartitionedSend::PartitionedSend(const Route& to, const void* base, int partitions, Count count, const Datatype& type)
    : Partitioned{to, base, partitions, count, type} {
  plan_ = {partitions, count * type.size(), partitions_planned.fetch_add(partitions)};
  send_copy(route_, Buffer::of(bytes_of(plan_)));
}

void PartitionedSend::start() {
  {
    const std::lock_guard hold{mutex_};
    ready_.assign(partitions_, false);
  }
  engine::lane_of(comm->context).tasks.add(*this);
}

void PartitionedSend::mark_ready(int partition) {
  {
    const std::lock_guard hold{mutex_};
    if (ready_[partition]) fail(ErrorClass::arg, "Partition {} has been marked ready already.", partition);
    ready_[partition] = true;
    transfers_.push_back(
        &isend(route_of(partition), whole_.part(partition * plan_.partition_size, plan_.partition_size)));
  }
  engine::wake_waiters();
}

engine::Task::Step PartitionedSend::advance() {
  std::unique_lock hold{mutex_};
  return reap() && transfers_.size() == ready_.size() ? finish_round(hold) : Step::idle;
}

PartitionedReceive::PartitionedReceive(const Route& from, void* base, int partitions, Count count, const Datatype& type)
    : Partitioned{from, base, partitions, count, type}, plan_receive_{&irecv(route_, Buffer::of(bytes_of(plan_)))} {}

PartitionedReceive::~PartitionedReceive() {
  plan_receive_->cancel();
  engine::wait(*plan_receive_);
  plan_receive_->dispose();
}

void PartitionedReceive::start() {
  {
    const std::lock_guard hold{mutex_};
    posted_ = false;
    if (plan_receive_->is_done()) post_receives();
  }
  engine::lane_of(comm->context).tasks.add(*this);
}

void PartitionedReceive::post_receives() {
  posted_ = true;
  const Count sent = plan_.partitions * plan_.partition_size;
  status = {.source = route_.rank, .tag = route_.tag, .error = plan_receive_->status.error};
  status.bytes = std::min(sent, whole_.size);
  if (route_.rank == kProcNull) status.tag = kAnyTag;
  if (sent > whole_.size) {
    status.error = ErrorClass::truncate;
    explanation_ = fmt::format("Rank {} sends {} bytes in all, but the partitions here hold {}. Make them equal.",
                               route_.rank, sent, whole_.size);
  }
  for (Count partition = 0; partition < plan_.partitions; ++partition) {
    transfers_.push_back(
        &irecv(route_of(partition), whole_.part(partition * plan_.partition_size, plan_.partition_size)));
  }
}

bool PartitionedReceive::has_arrived(int partition) {
  const std::lock_guard hold{mutex_};
  if (!posted_) return false;
  // Empty partitions have no bytes to tell them apart, so each side's are spread evenly over the other's.
  const bool has_bytes = plan_.partition_size > 0 && whole_.size > 0;
  const Count size = has_bytes ? count_ * type_->size() : plan_.partitions;
  const Count sent_size = has_bytes ? plan_.partition_size : partitions_;
  if (size > 0) {
    const auto first = static_cast<std::size_t>(partition * size / sent_size);
    const auto last = static_cast<std::size_t>(((partition + 1) * size - 1) / sent_size);
    for (std::size_t i = std::max(first, reaped_); i <= last && i < transfers_.size(); ++i) {
      if (!transfers_[i]->is_done()) return false;
    }
  }
  return true;
}

engine::Task::Step PartitionedReceive::advance() {
  std::unique_lock hold{mutex_};
  if (!posted_) {
    if (!plan_receive_->is_done()) return Step::idle;
    post_receives();
  }
  return reap() ? finish_round(hold) : Step::idle;
}

}  // namespace tutti::p2p
