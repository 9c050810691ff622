#include "abi/sentinels.hpp"

#include <mpi.h>

extern "C" {
TUTTI_COMMON_BLOCK int mpi_fortran_bottom_;
TUTTI_COMMON_BLOCK int mpi_fortran_in_place_;
TUTTI_COMMON_BLOCK int mpi_fortran_buffer_automatic_;
TUTTI_COMMON_BLOCK int mpi_fortran_status_ignore_[MPI_F_STATUS_SIZE];
TUTTI_COMMON_BLOCK int mpi_fortran_statuses_ignore_[MPI_F_STATUS_SIZE];
TUTTI_COMMON_BLOCK int mpi_fortran_errcodes_ignore_;
TUTTI_COMMON_BLOCK int mpi_fortran_unweighted_;
TUTTI_COMMON_BLOCK int mpi_fortran_weights_empty_;
TUTTI_COMMON_BLOCK char mpi_fortran_argv_null_;
TUTTI_COMMON_BLOCK char mpi_fortran_argvs_null_;
}

MPI_Fint* MPI_F_STATUS_IGNORE = mpi_fortran_status_ignore_;
MPI_Fint* MPI_F_STATUSES_IGNORE = mpi_fortran_statuses_ignore_;
MPI_F08_status* MPI_F08_STATUS_IGNORE = reinterpret_cast<MPI_F08_status*>(mpi_fortran_status_ignore_);
MPI_F08_status* MPI_F08_STATUSES_IGNORE = reinterpret_cast<MPI_F08_status*>(mpi_fortran_statuses_ignore_);

const tutti::abi::Sentinels tutti::abi::kSentinels[2] = {{.bottom = &mpi_fortran_bottom_,
                                                          .in_place = &mpi_fortran_in_place_,
                                                          .buffer_automatic = &mpi_fortran_buffer_automatic_,
                                                          .status_ignore = mpi_fortran_status_ignore_,
                                                          .statuses_ignore = mpi_fortran_statuses_ignore_,
                                                          .errcodes_ignore = &mpi_fortran_errcodes_ignore_,
                                                          .unweighted = &mpi_fortran_unweighted_,
                                                          .weights_empty = &mpi_fortran_weights_empty_,
                                                          .argv_null = &mpi_fortran_argv_null_,
                                                          .argvs_null = &mpi_fortran_argvs_null_}};
