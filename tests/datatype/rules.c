#include <limits.h>

#include "support/check.h"

static MPI_Count extent_of(MPI_Datatype type) {
  MPI_Count lower = 0, extent = 0;
  MPI_Type_get_extent_c(type, &lower, &extent);
  return extent;
}

TEST(bounds_that_the_user_set_are_not_padded) {
  MPI_Datatype resized, outer, record;
  MPI_Type_create_resized(MPI_INT, 0, 6, &resized);
  MPI_Type_contiguous(1, resized, &outer);
  MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, &resized, &record);
  CHECK_EQ(extent_of(resized), 6);
  CHECK_EQ(extent_of(outer), 6);
  CHECK_EQ(extent_of(record), 6);
  MPI_Type_free(&resized), MPI_Type_free(&outer), MPI_Type_free(&record);
}

TEST(a_type_has_room_for_the_padding_of_its_blocks) {
  MPI_Datatype inner, outer;
  MPI_Type_create_hvector(2, 1, 5, MPI_INT, &inner);
  MPI_Type_create_hvector(2, 1, 13, inner, &outer);
  CHECK_EQ(extent_of(inner), 12);
  CHECK_EQ(extent_of(outer), 28);  // its data ends at 22, and its second block at 25
  MPI_Type_free(&inner), MPI_Type_free(&outer);
}

TEST(pairs_are_laid_out_as_c_structs) {
  struct {
    short value;
    int index;
  } pairs[2] = {{1, 2}, {3, 4}};
  unsigned char packed[12];
  int position = 0, elements = 0;
  MPI_Pack(pairs, 2, MPI_SHORT_INT, packed, sizeof packed, &position, MPI_COMM_SELF);
  CHECK(memcmp(packed, "\1\0\2\0\0\0\3\0\4\0\0\0", 12) == 0);
  CHECK_EQ(extent_of(MPI_DOUBLE_INT), 16);
  MPI_Status status = {0};
  MPI_Status_set_elements(&status, MPI_BYTE, 20);
  MPI_Get_elements(&status, MPI_DOUBLE_INT, &elements);
  CHECK_EQ(elements, 3);
}

TEST(value_index_finds_the_predefined_pair) {
  MPI_Datatype pair;
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
  CHECK(pair == MPI_DOUBLE_INT);
  MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &pair);
  CHECK(pair == MPI_DATATYPE_NULL);
}

TEST(contents_outlive_the_inner_handle) {
  MPI_Datatype inner, outer, returned;
  int integers[3], counts[3], combiner = 0;
  MPI_Aint stride = 0;
  MPI_Type_contiguous(3, MPI_INT, &inner);
  MPI_Type_create_hvector(2, 5, 100, inner, &outer);
  MPI_Type_free(&inner);
  MPI_Type_get_envelope(outer, &counts[0], &counts[1], &counts[2], &combiner);
  CHECK(counts[0] == 2 && counts[1] == 1 && counts[2] == 1 && combiner == MPI_COMBINER_HVECTOR);
  CHECK_FAILS(MPI_Type_get_contents(outer, 1, 1, 1, integers, &stride, &returned), MPI_ERR_ARG);
  MPI_Type_get_contents(outer, 3, 1, 1, integers, &stride, &returned);
  CHECK(integers[0] == 2 && integers[1] == 5 && stride == 100);
  MPI_Type_free(&outer);
  CHECK_EQ(extent_of(returned), 12);
  MPI_Type_free(&returned);
}

TEST(large_constructors_keep_64_bits) {
  const MPI_Count huge = (MPI_Count)3 << 32;
  MPI_Datatype type, old;
  MPI_Count counts[4], large[3], size = 0;
  int integers[2], small = 0, combiner = 0;
  MPI_Type_create_subarray_c(1, &huge, (MPI_Count[]){huge - 7}, (MPI_Count[]){7}, MPI_ORDER_C, MPI_SHORT, &type);
  MPI_Type_size_c(type, &size);
  CHECK_EQ(size, 2 * (huge - 7));
  MPI_Type_size(type, &small);
  CHECK_EQ(small, MPI_UNDEFINED);
  MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
  CHECK(counts[0] == 2 && counts[1] == 0 && counts[2] == 3 && counts[3] == 1);
  MPI_Type_get_contents_c(type, 2, 0, 3, 1, integers, NULL, large, &old);
  CHECK(integers[1] == MPI_ORDER_C && large[0] == huge && large[2] == 7 && old == MPI_SHORT);
  CHECK_FAILS(MPI_Type_get_envelope(type, &small, &small, &small, &combiner), MPI_ERR_TYPE);
  MPI_Type_free(&type);
}

TEST(a_count_beyond_int_is_undefined_only_in_the_small_form) {
  MPI_Status status = {0};
  MPI_Count large = 0;
  int small = 0;
  MPI_Status_set_elements_c(&status, MPI_BYTE, (MPI_Count)INT_MAX + 9);
  MPI_Get_count_c(&status, MPI_BYTE, &large);
  MPI_Get_count(&status, MPI_BYTE, &small);
  CHECK_EQ(large, 2147483656);
  CHECK_EQ(small, MPI_UNDEFINED);
}

TEST(fortran_kinds_are_made_once_and_reduce) {
  MPI_Datatype first, again, sized;
  double sum = 1;
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &first);
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
  CHECK(first == again);
  MPI_Reduce_local(&(double){2}, &sum, 1, first, MPI_SUM);
  CHECK(sum == 3);
  CHECK_FAILS(MPI_Type_free(&first), MPI_ERR_TYPE);
  CHECK_FAILS(MPI_Type_create_f90_integer(39, &first), MPI_ERR_ARG);
  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &sized);
  CHECK(sized == MPI_COMPLEX16);
}

TEST(types_have_names) {
  char name[MPI_MAX_OBJECT_NAME];
  int length = 0;
  MPI_Datatype type;
  MPI_Type_get_name(MPI_UINT8_T, name, &length);
  CHECK(strcmp(name, "MPI_UINT8_T") == 0);
  MPI_Type_dup(MPI_INT, &type);
  MPI_Type_get_name(type, name, &length);
  CHECK_EQ(length, 0);
  MPI_Type_set_name(type, "cell");
  MPI_Type_get_name(type, name, &length);
  CHECK(strcmp(name, "cell") == 0);
  MPI_Type_free(&type);
}

TEST(bad_constructor_arguments_are_refused) {
  MPI_Datatype type = MPI_INT;
  const int four[] = {4}, one[] = {1}, block[] = {MPI_DISTRIBUTE_BLOCK};
  CHECK_FAILS(MPI_Type_free(&type), MPI_ERR_TYPE);
  CHECK_FAILS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
  CHECK_FAILS(MPI_Type_indexed(1, (int[]){-1}, one, MPI_INT, &type), MPI_ERR_ARG);
  CHECK_FAILS(MPI_Type_create_subarray(1, four, four, one, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
  CHECK_FAILS(MPI_Type_create_darray(1, 0, 1, four, block, one, one, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG);
  CHECK_FAILS(MPI_Type_contiguous_c(INT64_MAX / 2, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE);
  CHECK_FAILS(MPI_Type_create_hvector(3, 1, INT64_MAX / 2, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE);
}

TEST(packing_stays_inside_its_buffer) {
  int values[2] = {0}, packed[2], position = 1;
  CHECK_FAILS(MPI_Pack(values, 2, MPI_INT, packed, sizeof packed, &position, MPI_COMM_SELF), MPI_ERR_TRUNCATE);
  CHECK_FAILS(MPI_Unpack(packed, sizeof packed, &position, values, 2, MPI_INT, MPI_COMM_SELF), MPI_ERR_TRUNCATE);
  CHECK_EQ(position, 1);
}

TEST(nesting_has_a_stated_limit) {
  MPI_Datatype type, outer;
  MPI_Type_dup(MPI_INT, &type);
  for (int depth = 1; depth < 10000; depth++, type = outer) {
    MPI_Type_contiguous(1, type, &outer);
    MPI_Type_free(&type);
  }
  CHECK_FAILS(MPI_Type_contiguous(1, type, &outer), MPI_ERR_TYPE);
  MPI_Type_free(&type);
}

// Arrays of structures have copying loops of their own, chosen by the lengths of the fields.
TEST(records_of_any_fields_pack_and_unpack) {
  enum { MOST_FIELDS = 7, RECORDS = 150, ROOM = RECORDS * MOST_FIELDS * 80 };
  static unsigned char memory[ROOM], packed[ROOM], back[ROOM], expected[ROOM];
  const int choices[] = {1, 3, 4, 4, 8, 8, 12, 14, 16, 20, 32, 40, 64, 72};
  uint64_t seed = 1;
  for (int i = 0; i < ROOM; i++) memory[i] = (unsigned char)(1 + i % 251);
  for (int round = 0; round < 300; round++) {
    int fields = 2 + (int)random_below(&seed, MOST_FIELDS - 1), lengths[MOST_FIELDS], starts[MOST_FIELDS], extent = 0;
    for (int i = 0; i < fields; i++) {
      starts[i] = extent;
      lengths[i] = choices[random_below(&seed, sizeof choices / sizeof *choices)];
      extent += lengths[i] + 1 + (int)random_below(&seed, 8);
    }
    MPI_Datatype blocks, record;
    MPI_Type_indexed(fields, lengths, starts, MPI_BYTE, &blocks);
    MPI_Type_create_resized(blocks, 0, extent, &record);
    MPI_Type_commit(&record);
    int size = 0, position = 0, checked = 0;
    memset(back, 0, ROOM), memset(expected, 0, ROOM);
    MPI_Pack(memory, RECORDS, record, packed, ROOM, &size, MPI_COMM_SELF);
    MPI_Unpack(packed, size, &position, back, RECORDS, record, MPI_COMM_SELF);
    for (int i = 0; i < RECORDS * fields; checked += lengths[i++ % fields]) {
      const int at = i / fields * extent + starts[i % fields];
      CHECK(memcmp(packed + checked, memory + at, lengths[i % fields]) == 0);
      memcpy(expected + at, memory + at, lengths[i % fields]);
    }
    CHECK_EQ(size, checked);
    CHECK(memcmp(back, expected, ROOM) == 0);
    MPI_Type_free(&blocks), MPI_Type_free(&record);
  }
}
