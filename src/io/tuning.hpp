#pragma once

#include <tuple>
#include <vector>

#include "io/storage.hpp"
#include "object/comm.hpp"
#include "object/info.hpp"

namespace tutti::io {

// What a file's hints decide. It is the same on every rank, because rank 0's hints count.
struct Tuning {
  enum class Aggregate { automatic, enable, disable };

  Count buffer_size = 16 << 20;
  Count striping_unit = 0;    // 0 if unknown
  Count striping_factor = 0;  // 0 unless the file is on Lustre
  Count wanted_aggregators = 0;
  Aggregate reads = Aggregate::automatic;
  Aggregate writes = Aggregate::automatic;

  bool spans_hosts = false;
  std::vector<int> aggregators;

  static auto fields(auto& self) {
    return std::tie(self.buffer_size, self.striping_unit, self.striping_factor, self.wanted_aggregators, self.reads,
                    self.writes, self.spans_hosts, self.aggregators);
  }

  // Collective. Hints that are absent or make no sense change nothing.
  void update(Comm& comm, const Hints& hints, const Storage& storage);
  Hints hints() const;

  Aggregate policy(Direction direction) const { return direction == Direction::read ? reads : writes; }
  // Lustre's hosts lock a server's whole share of a file as they write, so each server must have one writer.
  bool keeps_stripes_apart(Direction direction) const {
    return striping_factor > 0 && spans_hosts && direction == Direction::write;
  }
  // How much of the file an aggregator holds at once. The rest of its buffer takes what ranks send.
  Count window_size() const;
};

}  // namespace tutti::io
