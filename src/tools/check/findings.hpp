// What --check says. Any thread may call these, under a lane's lock too.
#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "os/source_lines.hpp"
#include "tools/watch.hpp"

namespace tutti::tools::check {

// False also where only buffers are marked for valgrind or AddressSanitizer.
inline constinit bool is_checking = false;
// True in both cases.
inline constinit bool is_following_buffers = false;

// A call of the program, in a form that another rank can print.
struct Origin {
  static Origin of(CallSite site);
  // Such as "MPI_Send at halo.c:88".
  std::string describe() const;

  std::string call;
  os::CodePlace place;

  friend auto operator<=>(const Origin&, const Origin&) = default;
  static auto fields(auto& self) { return std::tie(self.call, self.place); }
};

CallSite current_site();

// Each is said once for a pair of calls, however often they meet. An error makes the process exit with status 1.
void report_error(const Origin& origin, const Origin& other, std::string_view headline, std::string_view detail);
void report_warning(const Origin& origin, const Origin& other, std::string_view headline, std::string_view detail);

// Turns an exit with status 0 into one with status 1.
void fail_at_exit();

}  // namespace tutti::tools::check
