#include "datatype/datatype.hpp"

#include <mutex>

#include "datatype/builtin.hpp"
#include "datatype/structure.hpp"
#include "object/attributes.hpp"

namespace tutti {
namespace {

using datatype::Combiner;

std::string_view constructor_name(Combiner combiner) {
  static constexpr std::array<char[16], 15> kNames{
      "dup",    "contiguous", "vector", "hvector",  "indexed",     "hindexed",    "indexed_block", "hindexed_block",
      "struct", "subarray",   "darray", "f90_real", "f90_complex", "f90_integer", "resized"};
  return kNames[static_cast<int>(combiner) - static_cast<int>(Combiner::dup)];
}

}  // namespace

// What users attach to a handle. Most types never need it.
struct Datatype::Labels {
  explicit Labels(HandleIndex owner) : attributes{{ObjectKind::datatype, owner}} {}

  std::mutex mutex;
  std::optional<std::string> name;
  Attributes attributes;
};

Datatype::Datatype(TypeId id) : Object{Predefined{static_cast<HandleIndex>(id)}}, committed_{true}, element_{this} {
  load_builtin();
}

Datatype::Datatype(std::shared_ptr<const datatype::Structure> structure)
    : element_{structure->element}, structure_{std::move(structure)} {
  const datatype::Shape& shape = structure_->shape;
  size_ = shape.piece.size;
  lower_bound_ = shape.lower_bound();
  extent_ = shape.extent();
  if (size_ > 0) {
    true_lower_bound_ = shape.data.low;
    true_extent_ = shape.data.high - shape.data.low;
  }
  one_run_ = shape.piece.loop == nullptr;
  dense_ = one_run_ && (extent_ == size_ || size_ == 0);
  if (size_ > 0 && std::ranges::any_of(structure_->recipe.types, [](const auto& type) { return type->is_converted(); }))
    convert_in_streams();
}

Datatype::~Datatype() { delete labels_.load(std::memory_order_acquire); }

Datatype::Labels& Datatype::labels() const {
  Labels* labels = labels_.load(std::memory_order_acquire);
  if (labels) return *labels;
  auto fresh = std::make_unique<Labels>(index());
  return labels_.compare_exchange_strong(labels, fresh.get()) ? *fresh.release() : *labels;
}

Attributes& Datatype::attributes() const { return labels().attributes; }

std::string Datatype::name() const {
  if (Labels* labels = labels_.load(std::memory_order_acquire)) {
    const std::lock_guard lock{labels->mutex};
    if (labels->name) return *labels->name;
  }
  return is_predefined() ? std::string{datatype::builtin(id()).name} : "";
}

void Datatype::set_name(std::string name) {
  const std::lock_guard lock{labels().mutex};
  labels().name = std::move(name);
}

std::string Datatype::describe() const {
  if (std::string given = name(); !given.empty()) return given;
  if (is_predefined()) return std::string{datatype::builtin(id()).name};
  return std::string{constructor_name(structure_->recipe.combiner)} + " of " +
         (element_ ? element_->describe() : "mixed types");
}

}  // namespace tutti
