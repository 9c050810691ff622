#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/types.hpp"
#include "object/object.hpp"
#include "object/predefined.hpp"

namespace tutti {

class Attributes;
namespace datatype {
struct Structure;
}  // namespace datatype

class Datatype : public Object<Datatype> {
 public:
  // Derived types come from make_datatype() in datatype/recipe.hpp.
  explicit Datatype(TypeId id);
  explicit Datatype(std::shared_ptr<const datatype::Structure> structure);
  ~Datatype();

  Count size() const { return size_; }
  Count lower_bound() const { return lower_bound_; }
  Count extent() const { return extent_; }
  Count true_lower_bound() const { return true_lower_bound_; }
  Count true_extent() const { return true_extent_; }
  bool is_committed() const { return committed_; }
  void commit() { committed_ = true; }

  // Whether `count` elements are one run of bytes, in packing order.
  bool is_contiguous(Count count) const { return dense_ || (count <= 1 && one_run_); }
  // Whether any number of them are.
  bool is_dense() const { return dense_; }

  // See datatype/long_double.hpp.
  bool is_converted() const { return is_converted_; }
  void convert_in_streams() {
    is_converted_ = true;
    one_run_ = dense_ = false;
  }

  // The one predefined type that this is made of (itself, if predefined); null if it mixes several.
  const Datatype* element() const { return element_; }
  // Of a predefined type.
  TypeId id() const { return TypeId{index()}; }

  // What MPI_Type_get_name gives.
  std::string name() const;
  void set_name(std::string name);
  // For messages: the name, or else something like "vector of MPI_INT".
  std::string describe() const;
  Attributes& attributes() const;

  // How a derived type was made and is walked; null for a predefined one.
  const std::shared_ptr<const datatype::Structure>& structure() const { return structure_; }
  // Reads a predefined type's size again, after the Fortran compiler's sizes were declared.
  void load_builtin();

 private:
  struct Labels;
  Labels& labels() const;

  Count size_ = 0;
  Count true_lower_bound_ = 0;
  bool committed_ = false;
  bool one_run_ = false;
  bool dense_ = false;
  bool is_converted_ = false;
  Count extent_ = 0;
  Count lower_bound_ = 0;
  Count true_extent_ = 0;
  const Datatype* element_ = nullptr;
  std::shared_ptr<const datatype::Structure> structure_;
  mutable std::atomic<Labels*> labels_{};
};

// Predefined types exist from load time.
inline Datatype& predefined_type(TypeId id) { return predefined<Datatype>(id); }

}  // namespace tutti
