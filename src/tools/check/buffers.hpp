#pragma once

#include "datatype/buffer.hpp"
#include "tools/watch.hpp"

namespace tutti::tools::check {

// Reports a layout that names a byte twice, for one that is to be written.
void check_no_overlap(const Buffer& written, CallSite site);

// Reports a buffer that starts a block of glibc's malloc and ends beyond it.
void check_within_block(const Buffer& buffer, CallSite site);

}  // namespace tutti::tools::check
