#pragma once

#include "coll/collective.hpp"
#include "coll/vectors.hpp"

namespace tutti::coll {

// What a run of consecutive ranks can combine without leaving the order of the tree: the sums of the largest subtrees
// that lie within it. They fit a record of fixed size, and the records of adjacent runs join into one. So hosts
// with any number of ranks can reduce their records like plain vectors, and end with the tree's bits.
class SubtreeSums {
 public:
  static Count record_size(int ranks, Count vector_size);

  // `vectors` must outlive this.
  SubtreeSums(Collective& call, const Vectors& vectors);

  Count record_size() const { return record_size_; }
  // A record in scratch memory for the ranks from `first_rank`, whose vectors lie one after another.
  std::byte* record_of(int first_rank, int ranks, const std::byte* operands) const;
  // `result` is one of the two.
  void join(const std::byte* left, const std::byte* right, std::byte* result) const;
  // Replaces each of those vectors with the sum, from the left, of the largest subtrees before its rank.
  // `record` covers all ranks before the first, if there are any, and is used up.
  void make_prefixes(std::byte* record, int first_rank, int ranks, std::byte* operands) const;
  // Of a record that covers every rank.
  static const std::byte* total(const std::byte* record) { return record + sizeof(Head); }

 private:
  // The sums follow it, from left to right.
  struct alignas(std::max_align_t) Head {
    int first;  // positions in the tree
    int end;
    int sums;
  };

  void append(std::byte* record, int width, const std::byte* sum) const;

  Collective& call_;
  const Vectors& vectors_;
  const Count record_size_;
  std::byte* const spare_;
};

}  // namespace tutti::coll
