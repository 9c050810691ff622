#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "object/object.hpp"
#include "wire/placement.hpp"

namespace tutti::coll {

// A group's ranks divided by host, as one of them sees it. The parts are numbered in the order of their lowest ranks.
// In a regular layout it has nothing for each rank, except for those of the own part.
class Partition {
 public:
  Partition(wire::Placement parts, int ranks, int own_rank);

  int size() const { return static_cast<int>(leaders_.size()); }
  int part_of(int rank) const { return parts_.host_of(rank); }
  int size_of(int part) const { return starts_[part + 1] - starts_[part]; }
  bool are_runs() const { return are_runs_; }
  // Each part's lowest rank.
  std::span<const int> leaders() const { return leaders_; }

  int own_part() const { return own_part_; }
  std::span<const int> own_members() const { return own_members_; }
  int place_in_own(int rank) const;

  // Lists all ranks, part by part. A part begins at `start`.
  void list(std::span<int> ranks) const;
  int start(int part) const { return starts_[part]; }

 private:
  // Calls `visit(part, first, end)` for each run of consecutive ranks.
  template <class Visit>
  void for_each_run(int ranks, Visit visit) const;

  wire::Placement parts_;
  int own_part_;
  std::vector<int> own_members_;
  std::vector<int> starts_{0};
  std::vector<int> leaders_;
  bool are_runs_ = true;
};

// How a group lies on hosts. It has no partition if working in two levels would gain nothing.
struct Placement final : Extension {
  Placement() = default;
  Placement(int ranks, int own_rank, const std::function<int(int rank)>& host_of_rank);

  bool is_one_host = false;
  std::optional<Partition> hosts;
  // Of the largest equal subtrees of the reduction tree that each lie on one host.
  int subtree_size = 1;
};

}  // namespace tutti::coll
