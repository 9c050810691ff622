#pragma once

#include <string>
#include <string_view>

namespace tutti::tools {

// Whether that program or library is the interpreter.
bool is_python(std::string_view path);

// Stands for the line of the user's script that this thread is running; null if there is none.
// It waits for the interpreter's lock, so hold no other.
const void* python_site();

// The script if this process is Python, and otherwise the executable.
std::string program_name();

}  // namespace tutti::tools
