#include "datatype/recipe.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "datatype/structure.hpp"

namespace tutti::datatype {
namespace {

Count checked_count(Count count) {
  if (count < 0) fail(ErrorClass::count, "The count is {}. It must not be negative.", count);
  return count;
}

Shape block_shape(Program& program, Count length, const Datatype& type) {
  if (length < 0) fail(ErrorClass::arg, "A block length is {}. It must not be negative.", length);
  return shape_of(type).repeated(program, length, type.extent());
}

Shape vector_shape(Program& program, const Recipe& recipe, Count stride_unit) {
  const Count count = checked_count(recipe.scalar(0));
  const Count stride = count > 1 ? checked_product(recipe.scalar(2), stride_unit) : 0;
  return block_shape(program, recipe.scalar(1), *recipe.types[0]).repeated(program, count, stride);
}

// The five constructors that list their blocks. Where they take one length or one type, it serves every block.
Shape listed_shape(Program& program, const Recipe& recipe, Count displacement_unit) {
  checked_count(recipe.scalar(0));
  const std::vector<Count>& lengths = recipe.array(1);
  const std::vector<Count>& displacements = recipe.array(2);
  std::map<std::pair<const Datatype*, Count>, Shape> blocks;  // equal blocks share one loop
  ShapeSequence sequence;
  for (std::size_t i = 0; i < displacements.size(); ++i) {
    const Count length = lengths[lengths.size() == 1 ? 0 : i];
    const Datatype& type = *recipe.types[recipe.types.size() == 1 ? 0 : i];
    if (length == 0) continue;
    const auto [block, is_new] = blocks.try_emplace({&type, length});
    if (is_new) block->second = block_shape(program, length, type);
    sequence.add(block->second.shifted(checked_product(displacements[i], displacement_unit)));
  }
  return sequence.finish(program);
}

Shape compile_shape(Program& program, const Recipe& recipe) {
  if (recipe.combiner == Combiner::structure) return listed_shape(program, recipe, 1);
  const Datatype& old = *recipe.types[0];
  switch (recipe.combiner) {
    case Combiner::contiguous: return block_shape(program, checked_count(recipe.scalar(0)), old);
    case Combiner::vector: return vector_shape(program, recipe, old.extent());
    case Combiner::hvector: return vector_shape(program, recipe, 1);
    case Combiner::indexed:
    case Combiner::indexed_block: return listed_shape(program, recipe, old.extent());
    case Combiner::hindexed:
    case Combiner::hindexed_block: return listed_shape(program, recipe, 1);
    case Combiner::subarray: return subarray_shape(program, recipe);
    case Combiner::darray: return darray_shape(program, recipe);
    case Combiner::resized: return shape_of(old).resized(recipe.scalar(0), recipe.scalar(1));
    default: return shape_of(old);
  }
}

void add_part(Structure& structure, const Datatype& type, Count count) {
  if (count == 0 || type.size() == 0) return;
  // A type made of one predefined type has the signature of so many of those, which ends every walk a level down.
  const Datatype* part = type.element() ? type.element() : &type;
  if (structure.parts.empty()) structure.element = type.element();
  if (structure.element != type.element()) structure.element = nullptr;
  if (structure.parts.empty() || structure.parts.back().type != part) {
    structure.parts.push_back({part, structure.tally});
  }
  structure.tally = structure.tally.then(tally_of(type).times(count));
}

void compile_signature(Structure& structure) {
  const Recipe& recipe = structure.recipe;
  if (recipe.types.empty()) return;
  const Datatype& first = *recipe.types[0];
  structure.element = first.element();
  if (recipe.combiner == Combiner::structure) {
    for (std::size_t i = 0; i < recipe.types.size(); ++i) add_part(structure, *recipe.types[i], recipe.array(1)[i]);
  } else if (first.size() > 0) {
    add_part(structure, first, structure.shape.piece.size / first.size());
  }
}

int nesting_depth(const Recipe& recipe) {
  int depth = 1;
  for (const auto& type : recipe.types) {
    if (type->structure()) depth = std::max(depth, type->structure()->depth + 1);
  }
  if (depth > kMaxNesting) {
    fail(ErrorClass::type, "The datatype nests more than {} constructors. List its blocks in one call instead.",
         kMaxNesting);
  }
  return depth;
}

}  // namespace

std::shared_ptr<const Structure> compile(Recipe recipe) {
  auto structure = std::make_shared<Structure>();
  structure->depth = nesting_depth(recipe);
  structure->recipe = std::move(recipe);
  structure->shape = compile_shape(structure->program, structure->recipe).with_padding();
  compile_signature(*structure);
  return structure;
}

Ref<Datatype> make_datatype(Recipe recipe) { return make_ref<Datatype>(compile(std::move(recipe))); }

Ref<const Datatype> make_contiguous(Count count, const Datatype& type) {
  Ref<Datatype> made = make_datatype({Combiner::contiguous, {{Argument::Kind::count, {count}}}, {&type}, true});
  made->commit();
  return made.get();
}

const Recipe* recipe_of(const Datatype& type) { return type.structure() ? &type.structure()->recipe : nullptr; }

bool is_permanent(const Datatype& type) { return type.is_predefined() || recipe_of(type)->is_f90(); }

Datatype* new_handle(const Datatype& type) {
  if (is_permanent(type)) return find_object<Datatype>(type.index());
  Ref<Datatype> twin = make_ref<Datatype>(type.structure());
  if (type.is_committed()) twin->commit();
  return twin.leak();
}

}  // namespace tutti::datatype
