// MPICH's extensions that list a datatype's contiguous segments.
#include "abi/mpich/extension.hpp"
#include "datatype/runs.hpp"

namespace tutti::mpich {
namespace {

// Until `visit` returns false.
void for_each_segment(MPI_Datatype datatype, auto visit) {
  const Buffer element = Buffer::of(nullptr, 1, abi::committed_in(datatype, "datatype"));
  RunCursor cursor{element};
  for (const Run* run = cursor.next(); run;) {
    Run segment = *run;
    while ((run = cursor.next()) && run->offset == segment.offset + segment.length) segment.length += run->length;
    if (!visit(segment.address(element), segment.length)) return;
  }
}

}  // namespace

extern "C" {

TUTTI_EXPORT int PMPIX_Type_iov_len(MPI_Datatype datatype, MPI_Count max_iov_bytes, MPI_Count* iov_len,
                                    MPI_Count* actual_iov_bytes) {
  return TUTTI_EXTENSION([&] {
    MPI_Count& segments = *abi::required(iov_len, "iov_len") = 0;
    MPI_Count bytes = 0;
    for_each_segment(datatype, [&](Count /*address*/, Count length) {
      if (max_iov_bytes >= 0 && bytes + length > max_iov_bytes) return false;
      ++segments;
      bytes += length;
      return true;
    });
    if (actual_iov_bytes) *actual_iov_bytes = bytes;
    return MPI_SUCCESS;
  });
}

TUTTI_EXPORT int PMPIX_Type_iov(MPI_Datatype datatype, MPI_Count iov_offset, MPIX_Iov* iov, MPI_Count max_iov_len,
                                MPI_Count* actual_iov_len) {
  return TUTTI_EXTENSION([&] {
    MPI_Count& listed = *abi::required(actual_iov_len, "actual_iov_len") = 0;
    for_each_segment(datatype, [&](Count address, Count length) {
      if (listed >= max_iov_len) return false;
      if (--iov_offset < 0) abi::required(iov, "iov")[listed++] = {reinterpret_cast<void*>(address), length};
      return true;
    });
    return MPI_SUCCESS;
  });
}

TUTTI_TWIN(MPIX_Type_iov_len);
TUTTI_TWIN(MPIX_Type_iov);
}

}  // namespace tutti::mpich
