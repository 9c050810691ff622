#pragma once

#include "tools/check/data.hpp"
#include "tools/check/shadow.hpp"
#include "win/win.hpp"

namespace tutti::tools::check {

// The checker's view of MPI's windows.

// The buffers of one call; those that it lacks are not valid.
struct WindowCall {
  Win& window;
  win::Target target;
  Data origin{};
  Data result{};
  Data compare{};

  bool is_atomic = false;
};

// Both are collective: after the window is made, and before it is freed.
void open_window(Win& window);
void close_window(Win& window);

// After the call has succeeded. If it gives the program a request, that is replaced by one that the checker can follow.
void check_access(const WindowCall& call, Request** request);

// These come after the call that they name.
void on_lock(Win& window, int rank, Hold hold);
void on_exposure_over(Win& window);
// These come before. A rank of kAnySource stands for all.
void on_flush_local(Win& window, int rank);
void on_flush(Win& window, int rank);
void on_unlock(Win& window, int rank);
void on_fence(Win& window);
void on_post(Win& window);

}  // namespace tutti::tools::check
