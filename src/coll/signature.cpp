#include "coll/signature.hpp"

#include <array>
#include <cctype>
#include <string_view>

#include "coll/state.hpp"

namespace tutti::coll {
namespace {

// clang-format off
constexpr std::array<std::string_view, static_cast<std::size_t>(Kind::composite)> kNames = {
    "barrier", "bcast", "reduce", "allreduce", "allgather", "allgatherv", "alltoall", "reduce_scatter",
    "reduce_scatter_block", "alltoallv", "alltoallw", "gather", "gatherv", "scatter", "scatterv", "scan", "exscan",
    "neighbor_allgather", "neighbor_allgatherv", "neighbor_alltoall", "neighbor_alltoallv", "neighbor_alltoallw"};
// clang-format on

}  // namespace

std::string Signature::function() const {
  if (kind >= Kind::composite || form == Form::internal) {
    return "a call that makes or manages a communicator, window or file";
  }
  std::string name{kNames[static_cast<std::size_t>(kind)]};
  if (form == Form::nonblocking) return "MPI_I" + name;
  name[0] = static_cast<char>(std::toupper(name[0]));
  return "MPI_" + name + (form == Form::persistent ? "_init" : "");
}

std::string Signature::describe() const {
  if (root == kUndefined || form == Form::internal) return function();
  if (root < 0) return function() + (root == kRoot ? " with root MPI_ROOT" : " with root MPI_PROC_NULL");
  return fmt::format("{} with root {}", function(), root);
}

bool Signature::matches(const Signature& other) const {
  return kind == other.kind && form == other.form && (root == other.root || root < 0 || other.root < 0);
}

std::vector<RecordedCall> recent_calls(const Comm& comm) {
  if (!comm.collectives) return {};
  return static_cast<const State&>(*comm.collectives).history.recent();
}

std::uint64_t calls_begun(const Comm& comm) {
  return comm.collectives ? static_cast<const State&>(*comm.collectives).history.count() : 0;
}

Signature signature_in_tag(int tag) {
  const int call = (tag & ~Tag::kBorrowed) >> (Tag::kSequenceBits + Tag::kRootBits);
  return {static_cast<Kind>(call >> Tag::kFormBits), static_cast<Form>(call % (1 << Tag::kFormBits))};
}

}  // namespace tutti::coll
