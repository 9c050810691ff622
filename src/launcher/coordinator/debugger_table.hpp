#pragma once

#include <set>
#include <string>
#include <vector>

#include "launcher/tree/orders.hpp"

namespace tutti::launcher {

// The MPIR interface, by which a debugger of mpiexec finds the first job's ranks. If it is there from the start, they
// wait in MPI_Init until it lets mpiexec go on from MPIR_Breakpoint.
class DebuggerTable {
 public:
  static bool is_wanted();

  void expect(const wire::JobDescription& job, const std::vector<wire::Program>& programs);
  void add(const Started& news);
  void publish() const;

 private:
  wire::JobDescription job_;
  std::vector<int> program_ends_;
  std::set<std::string> executables_;
};

}  // namespace tutti::launcher
