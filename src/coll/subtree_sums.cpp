#include "coll/subtree_sums.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "coll/tree.hpp"

namespace tutti::coll {

Vectors Vectors::of_record(const SubtreeSums& sums, std::byte* record) const {
  Vectors records = between(record, record);
  records.size = sums.record_size();
  records.kernel_ = nullptr;
  records.sums_ = &sums;
  return records;
}

[[gnu::noinline]] void Vectors::combine_slowly(const std::byte* left, const std::byte* right, std::byte* result,
                                               Count bytes) const {
  if (sums_) return sums_->join(left, right, result);
  tutti::reduce({*reduction_->op, *reduction_->type}, Buffer::of(left, bytes), Buffer::of(right, bytes),
                Buffer::of(result, bytes));
}

// A run has at most two largest subtrees of each height.
Count SubtreeSums::record_size(int ranks, Count vector_size) {
  return Count{sizeof(Head)} + vector_size * 2 * static_cast<Count>(std::bit_width(static_cast<unsigned>(ranks)));
}

SubtreeSums::SubtreeSums(Collective& call, const Vectors& vectors)
    : call_{call},
      vectors_{vectors},
      record_size_{record_size(call.comm.size(), vectors.size)},
      spare_{call.scratch(record_size_)} {}

std::byte* SubtreeSums::record_of(int first_rank, int ranks, const std::byte* operands) const {
  const Tree tree{call_.comm.size()};
  std::byte* const record = call_.scratch(record_size_);
  std::memset(record, 0, record_size_);
  Head& head = *reinterpret_cast<Head*>(record);
  head.first = head.end = tree.position(first_rank);
  for (int place = 0; place < ranks; ++place) {
    append(record, tree.position(first_rank + place + 1) - head.end, operands + place * vectors_.size);
  }
  return record;
}

void SubtreeSums::join(const std::byte* left, const std::byte* right, std::byte* result) const {
  const Head& run = *reinterpret_cast<const Head*>(right);
  // After a failure, here or elsewhere, a record may not have arrived or may lack some ranks.
  if (call_.error() || reinterpret_cast<const Head*>(left)->end != run.first) return;
  std::memcpy(spare_, left, record_size_);
  const std::byte* sum = right + sizeof(Head);
  for (int position = run.first; position < run.end; sum += vectors_.size) {
    const int fitting = static_cast<int>(std::bit_floor(static_cast<unsigned>(run.end - position)));
    const int width = std::min(position & -position, fitting);
    append(spare_, width, sum);
    position += width;
  }
  std::memcpy(result, spare_, record_size_);
}

void SubtreeSums::make_prefixes(std::byte* record, int first_rank, int ranks, std::byte* operands) const {
  const Tree tree{call_.comm.size()};
  const Count size = vectors_.size;
  Head& head = *reinterpret_cast<Head*>(record);
  if (first_rank == 0) head = {};
  for (int rank = first_rank; rank < first_rank + ranks; ++rank, operands += size) {
    std::memcpy(spare_, total(record), size);
    for (int sum = 1; sum < head.sums; ++sum) vectors_.combine(spare_, total(record) + sum * size, spare_, size);
    append(record, tree.position(rank + 1) - head.end, operands);
    std::memcpy(operands, spare_, size);
  }
}

void SubtreeSums::append(std::byte* record, int width, const std::byte* sum) const {
  Head& head = *reinterpret_cast<Head*>(record);
  const Count size = vectors_.size;
  std::byte* last = record + sizeof(Head) + head.sums++ * size;
  std::memcpy(last, sum, size);
  head.end += width;
  for (; head.end % (2 * width) == 0 && head.end - 2 * width >= head.first; width *= 2, last -= size) {
    vectors_.combine(last - size, last, last - size, size);
    --head.sums;
  }
}

}  // namespace tutti::coll
