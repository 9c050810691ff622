// Tells valgrind or AddressSanitizer, if the program runs under one, what only the library knows about memory.
#pragma once

#include "datatype/buffer.hpp"

namespace tutti::tools::check {

// Whether there is such a tool, and TUTTI_MARK_BUFFERS allows it. Call it first; otherwise the rest do nothing.
bool start_marking();
bool is_marking_memory();

// The tool reports any byte that the program may not touch.
void require_addressable(const Buffer& buffer);
// The tool reports any use of the memory, until it is revealed.
void hide(const Buffer& buffer);
void reveal(const Buffer& buffer);
// Another process may have written it, which valgrind cannot see.
void mark_written(const Buffer& buffer);

}  // namespace tutti::tools::check
