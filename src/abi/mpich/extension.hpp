#pragma once

#include <mpi.h>

#include "abi/conversions.hpp"
#include "abi/export.hpp"

namespace tutti::mpich {

// The body of an entry point that only this front has.
inline int run_extension(const char* name, const void* caller, auto body) {
  const engine::ObservedCall call{name, caller};
  Error* error = nullptr;
  try {
    return body();
  } catch (...) {
    error = abi::take_error();
  }
  return abi::raise_error(error, {ObjectKind::comm});
}

#define TUTTI_EXTENSION(...) tutti::mpich::run_extension(+__func__ + 1, __builtin_return_address(0), __VA_ARGS__)

}  // namespace tutti::mpich
