#pragma once

#include "base/error.hpp"
#include "base/types.hpp"

namespace tutti {

// Holds an action's failure back, for a call that must first do its part for the other ranks.
template <class Action>
std::optional<Error> error_of(Action action) {
  try {
    action();
  } catch (Error& error) {
    return std::move(error);
  }
  return std::nullopt;
}

}  // namespace tutti
