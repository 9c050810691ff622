#pragma once

namespace tutti::tools {

// Where the user's own code made the call that this thread is in, which returns to `caller`. That is further out if a
// library such as PETSc or mpi4py made it. Hold no lock.
const void* user_site(const void* caller);

}  // namespace tutti::tools
