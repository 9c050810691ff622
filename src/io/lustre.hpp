#pragma once

#include <string>

#include "base/types.hpp"

namespace tutti::io {

// How Lustre deals a file out to its servers. All zeros if that is not known.
struct Striping {
  Count unit = 0;
  Count factor = 0;  // the number of servers; in a wish, -1 asks for all
};

// Creates a file whose stripes are as near to the wish as Lustre allows. False if that is not the file system, or the
// file is there already or cannot be made.
bool create_with_striping(const std::string& path, int permissions, Striping wish);
Striping striping_of(int descriptor);

}  // namespace tutti::io
