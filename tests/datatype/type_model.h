// Random datatypes, each with its type map written out in full as the standard defines it.
#pragma once

#include "support/check.h"

enum { MOST_ENTRIES = 3000, MOST_BLOCKS = 20 };

typedef struct {
  MPI_Datatype type;
  int entries;
  struct {
    long offset;
    int size;  // also its alignment
  } entry[MOST_ENTRIES];
  long padded_end;  // the highest upper bound of its blocks
  int has_markers;
  long lower_marker, upper_marker;
} Model;

static inline long between(uint64_t* seed, long least, long most) {
  return least + (long)random_below(seed, most - least + 1);
}

static inline long least_of(long left, long right) { return left < right ? left : right; }
static inline long most_of(long left, long right) { return left > right ? left : right; }

typedef struct {
  long size, lower, extent, true_lower, true_extent;
} Bounds;

static inline Bounds bounds_of(const Model* model) {
  long size = 0, low = 0, high = 0, alignment = 1;
  for (int i = 0; i < model->entries; i++) {
    const long offset = model->entry[i].offset, end = offset + model->entry[i].size;
    low = i == 0 ? offset : least_of(low, offset);
    high = i == 0 ? end : most_of(high, end);
    alignment = most_of(alignment, model->entry[i].size);
    size += model->entry[i].size;
  }
  if (model->has_markers) {
    return (Bounds){size, model->lower_marker, model->upper_marker - model->lower_marker, low, high - low};
  }
  return (Bounds){size, low, (model->padded_end - low + alignment - 1) / alignment * alignment, low, high - low};
}

static inline void set_markers(Model* model, long lower, long upper) {
  model->has_markers = 1;
  model->lower_marker = lower;
  model->upper_marker = upper;
}

static inline void add_block(Model* model, const Model* old, long offset, long length) {
  const Bounds bounds = bounds_of(old);
  for (; length > 0; length--, offset += bounds.extent) {
    const long end = offset + bounds.lower + bounds.extent;
    if (old->entries > 0) model->padded_end = model->entries == 0 ? end : most_of(end, model->padded_end);
    for (int i = 0; i < old->entries; i++) {
      CHECK(model->entries < MOST_ENTRIES);
      model->entry[model->entries] = old->entry[i];
      model->entry[model->entries++].offset += offset;
    }
    if (!old->has_markers) continue;
    const long lower = offset + old->lower_marker, upper = offset + old->upper_marker;
    if (!model->has_markers) set_markers(model, lower, upper);
    set_markers(model, least_of(lower, model->lower_marker), most_of(upper, model->upper_marker));
  }
}

static inline void free_model(Model* model) {
  MPI_Type_free(&model->type);
  free(model);
}

static inline Model* random_model(uint64_t* seed, int depth, int budget);

static inline void make_basic(uint64_t* seed, Model* model) {
  const MPI_Datatype basics[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
  const long choice = between(seed, 0, 3);
  MPI_Type_dup(basics[choice], &model->type);
  model->entry[model->entries++].size = 1 << choice;
  model->padded_end = 1 << choice;
}

static inline void make_vector(uint64_t* seed, Model* model, const Model* old, int count, int length) {
  const long form = between(seed, 0, 2), extent = bounds_of(old).extent;
  long stride = form == 0 ? length : between(seed, -3, 8);
  if (form == 0) MPI_Type_contiguous(count * length, old->type, &model->type);
  if (form == 1) MPI_Type_vector(count, length, (int)stride, old->type, &model->type);
  stride = stride * extent + (form == 2 ? between(seed, 0, 5) : 0);
  if (form == 2) MPI_Type_create_hvector(count, length, stride, old->type, &model->type);
  for (int i = 0; i < count; i++) add_block(model, old, i * stride, length);
}

static inline void make_indexed(uint64_t* seed, Model* model, const Model* old, int count, int length) {
  const long form = between(seed, 0, 3), extent = bounds_of(old).extent, is_even = between(seed, 0, 2) == 0;
  int lengths[MOST_BLOCKS], places[MOST_BLOCKS];
  MPI_Aint offsets[MOST_BLOCKS];
  for (int i = 0; i < count; i++) {
    lengths[i] = form < 2 && !is_even ? (int)between(seed, 0, length) : length;
    places[i] = is_even ? 5 * i : (int)between(seed, -10, 30);
    offsets[i] = places[i] * extent + (form % 2 == 1 && !is_even ? between(seed, 0, 3) : 0);
    add_block(model, old, offsets[i], lengths[i]);
  }
  if (form == 0) MPI_Type_indexed(count, lengths, places, old->type, &model->type);
  if (form == 1) MPI_Type_create_hindexed(count, lengths, offsets, old->type, &model->type);
  if (form == 2) MPI_Type_create_indexed_block(count, length, places, old->type, &model->type);
  if (form == 3) MPI_Type_create_hindexed_block(count, length, offsets, old->type, &model->type);
}

static inline void make_struct(uint64_t* seed, Model* model, int depth, int budget) {
  const int count = (int)between(seed, 0, least_of(4, budget / 2));
  int lengths[4] = {0};
  MPI_Aint offsets[4] = {0}, next = 0;
  MPI_Datatype types[4] = {0};
  for (int i = 0; i < count; i++) {
    Model* member = random_model(seed, (int)between(seed, 0, depth - 1), budget / count / 2);
    lengths[i] = (int)between(seed, 0, 2);
    offsets[i] = between(seed, 0, 1) ? next : between(seed, -20, 100);
    next = offsets[i] + lengths[i] * bounds_of(member).extent;
    add_block(model, member, offsets[i], lengths[i]);
    types[i] = member->type;
    free(member);
  }
  MPI_Type_create_struct(count, lengths, offsets, types, &model->type);
  for (int i = 0; i < count; i++) MPI_Type_free(&types[i]);
}

// A subarray or a distributed array of two dimensions.
static inline void make_array(uint64_t* seed, Model* model, const Model* old, const int sizes[2]) {
  const int is_distributed = (int)between(seed, 0, 1), is_c = (int)between(seed, 0, 1);
  int starts[2], lengths[2], grid[2], place[2], kinds[2], blocks[2], holds[2][MOST_BLOCKS];
  for (int d = 0; d < 2; d++) {
    starts[d] = (int)between(seed, 0, sizes[d] - 1);
    lengths[d] = (int)between(seed, 0, sizes[d] - starts[d]);
    grid[d] = (int)between(seed, 1, 3);
    place[d] = (int)between(seed, 0, grid[d] - 1);
    kinds[d] = between(seed, 0, 1) ? MPI_DISTRIBUTE_BLOCK : MPI_DISTRIBUTE_CYCLIC;
    const int least = kinds[d] == MPI_DISTRIBUTE_BLOCK ? (sizes[d] + grid[d] - 1) / grid[d] : 1;
    const int block = least + (int)between(seed, 0, 2);
    blocks[d] = block == least ? MPI_DISTRIBUTE_DFLT_DARG : block;
    for (int i = 0; i < sizes[d]; i++) {
      holds[d][i] = is_distributed ? i / block % grid[d] == place[d] : i >= starts[d] && i < starts[d] + lengths[d];
    }
  }
  const long extent = bounds_of(old).extent;
  const int fast = is_c, order = is_c ? MPI_ORDER_C : MPI_ORDER_FORTRAN, cells = sizes[0] * sizes[1];
  for (int i = 0; i < cells; i++) {
    add_block(model, old, i * extent, holds[fast][i % sizes[fast]] && holds[!fast][i / sizes[fast]]);
  }
  set_markers(model, 0, cells * extent);
  if (is_distributed) {
    MPI_Type_create_darray(grid[0] * grid[1], place[0] * grid[1] + place[1], 2, sizes, kinds, blocks, grid, order,
                           old->type, &model->type);
  } else {
    MPI_Type_create_subarray(2, sizes, lengths, starts, order, old->type, &model->type);
  }
}

static inline void make_resized(uint64_t* seed, Model* model, const Model* old) {
  const long lower = between(seed, -8, 8), extent = bounds_of(old).extent + between(seed, -12, 12);
  MPI_Type_create_resized(old->type, lower, extent, &model->type);
  add_block(model, old, 0, 1);
  set_markers(model, lower, lower + extent);
}

// Not committed. It has at most `budget` entries.
static inline Model* random_model(uint64_t* seed, int depth, int budget) {
  Model* model = (Model*)calloc(1, sizeof *model);
  const long constructor = between(seed, 0, 4);
  if (depth == 0 || budget < 4) {
    make_basic(seed, model);
  } else if (constructor == 0) {
    make_struct(seed, model, depth, budget);
  } else {
    const int length = (int)between(seed, 1, 4), count = (int)between(seed, 1, least_of(18, budget / length));
    Model* old = random_model(seed, depth - 1, budget / count / length);
    const int rarely_none = between(seed, 0, 30) == 0 ? 0 : count, sizes[] = {count, length};
    if (constructor == 1) make_vector(seed, model, old, rarely_none, length);
    if (constructor == 2) make_indexed(seed, model, old, rarely_none, length);
    if (constructor == 3) make_array(seed, model, old, sizes);
    if (constructor == 4) make_resized(seed, model, old);
    free_model(old);
  }
  return model;
}
