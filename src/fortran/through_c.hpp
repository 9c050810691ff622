#pragma once

#include <mpi.h>

#include <string>

#include "abi/sentinels.hpp"
#include "base/types.hpp"
#include "fortran/text.hpp"

namespace tutti::mpich {

using abi::is_fortran_status_ignore;
using abi::MaybeSentinel;
using abi::Sentinels;
using abi::fortran::without_blanks;
using abi::fortran::without_padding;

// Fortran's arguments as MPICH's C functions take them. Handles, constants and statuses are the same in both.

// The compiler must not assume that two names differ.
template <class Function>
[[gnu::always_inline]] inline bool is_replaced(Function* function, Function* twin) {
  asm("" : "+r"(function));
  return function != twin;
}

struct AnyPointer {
  template <class T>
  operator T*() const {  // NOLINT(*-explicit-*)
    return static_cast<T*>(const_cast<void*>(address));
  }
  const void* address;
};

inline void* c_buffer(const void* buffer) {
  const MaybeSentinel given{buffer};
  return given.is(&Sentinels::bottom)     ? MPI_BOTTOM
         : given.is(&Sentinels::in_place) ? MPI_IN_PLACE
                                          : const_cast<void*>(buffer);
}

inline AnyPointer c_status(const int* status) {
  return {is_fortran_status_ignore(status) ? static_cast<void*>(MPI_STATUS_IGNORE) : status};
}

// These two are temporaries, which give Fortran its result when the call has returned.
struct CFile {
  ~CFile() { *place = PMPI_File_c2f(file); }
  operator MPI_File*() { return &file; }  // NOLINT(*-explicit-*)
  int* place;
  MPI_File file = PMPI_File_f2c(*place);
};

struct CIndexes {
  ~CIndexes() {
    for (int i = 0; i < (count ? *count : 1); ++i) indexes[i] += indexes[i] != MPI_UNDEFINED;
  }
  operator int*() const {   // NOLINT(*-explicit-*)
    if (count) *count = 0;  // if the call fails
    return indexes;
  }
  int* indexes;
  int* count;
};

}  // namespace tutti::mpich
