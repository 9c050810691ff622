#pragma once

#include <cstdint>

namespace tutti {

enum class ObjectKind { comm, datatype, win, file, session };

// An object that can have attributes or an error handler. Index 0 stands for none.
struct AnyHandle {
  ObjectKind kind{};
  std::uint32_t index = 0;
};

class Call;

// This thread's innermost call; null outside the library.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Call* current_call = nullptr;

// The user's call into the library, from entry to return. Error messages and reports name it.
class Call {
 public:
  [[gnu::always_inline]] Call(const char* function, const void* return_address)
      : name{function}, caller{return_address}, outer{current_call} {
    current_call = this;
  }
  [[gnu::always_inline]] ~Call() { current_call = outer; }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const char* const name;  // a literal, such as "MPI_Send"
  const void* caller;      // a tool may move it out of a library, to the user's own code
  Call* const outer;       // the call whose callback made this one
  AnyHandle blamed;        // if set, its handler gets this call's error, whatever the arguments are
  std::uint64_t note = 0;  // the observer's; 0 if it did not see the call begin
};

}  // namespace tutti
