! Whole arrays and strided sections on a device, through mpi_f08.
program from_fortran
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  interface
    type(c_ptr) function copy_to_device(values, bytes) bind(c)
      import
      integer(c_int) :: values(*)
      integer(c_size_t), value :: bytes
    end function
    subroutine copy_from_device(values, memory, bytes) bind(c)
      import
      integer(c_int) :: values(*)
      type(c_ptr), value :: memory
      integer(c_size_t), value :: bytes
    end subroutine
  end interface
  integer, parameter :: n = 400000
  integer(c_int), allocatable :: values(:)
  integer(c_int), pointer :: on_device(:)
  type(c_ptr) :: memory
  integer :: rank

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  allocate(values(n), source=rank + 1)
  memory = copy_to_device(values, 4_c_size_t * n)
  call c_f_pointer(memory, on_device, [n])
  call MPI_Sendrecv_replace(on_device(1:n:2), n / 2, MPI_INTEGER, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, &
                            MPI_STATUS_IGNORE)
  call copy_from_device(values, memory, 4_c_size_t * n)
  if (any(values(1:n:2) /= 2 - rank) .or. any(values(2:n:2) /= rank + 1)) error stop 'section'
  call MPI_Allreduce(MPI_IN_PLACE, on_device, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call copy_from_device(values, memory, 4_c_size_t * n)
  if (any(values /= 3)) error stop 'sum'
  call MPI_Finalize()
end program
