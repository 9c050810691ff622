set(front_abis standard mpich openmpi)
set(front_targets mpi_abi mpi_mpich mpi_openmpi)
foreach(front IN ZIP_LISTS front_abis front_targets)
  add_executable(conversions_${front_0} conversions.c)
  target_include_directories(conversions_${front_0} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(conversions_${front_0} PRIVATE ${front_1})
  tutti_test(conversions.${front_0} ${TUTTI_MPIEXEC} -n 2 $<TARGET_FILE:conversions_${front_0}>)
endforeach()

add_executable(mpich_extensions mpich_extensions.c)
target_include_directories(mpich_extensions PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mpich_extensions PRIVATE mpi_mpich)
tutti_test(mpich_extensions ${TUTTI_MPIEXEC} -n 2 $<TARGET_FILE:mpich_extensions>)

tutti_mpi_program(two_fronts two_fronts.c)
target_link_libraries(two_fronts PRIVATE ${CMAKE_DL_LIBS})
tutti_test(second_front_is_refused sh -c "! $0 $1" $<TARGET_FILE:two_fronts> $<TARGET_FILE:mpi_mpich>)
set_tests_properties(abi.second_front_is_refused PROPERTIES PASS_REGULAR_EXPRESSION "two MPI libraries.*libmpich")

if(NOT TUTTI_SANITIZE)
  tutti_test(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports
             $<TARGET_FILE:mpi_abi> $<TARGET_FILE:mpi_mpich> $<TARGET_FILE:mpi_openmpi>)
endif()

# Debian's wrappers, where they are installed. A sanitized library cannot be loaded into their programs.
function(tutti_peer_test name wrapper)
  if(NOT TUTTI_SANITIZE)
    foreach(peer mpich openmpi)
      tutti_test(${name}.built_by_${peer} ${CMAKE_CURRENT_SOURCE_DIR}/built-by-peer ${TUTTI_MPIEXEC} ${wrapper}.${peer}
                 -DBUILT_BY_${peer} ${ARGN})
    endforeach()
  endif()
endfunction()

set(tests ${PROJECT_SOURCE_DIR}/tests)
tutti_peer_test(conversions mpicc -I${tests} ${tests}/abi/conversions.c)
tutti_peer_test(cxx_classes mpicxx ${tests}/abi/cxx_classes.cpp)
if(TUTTI_HAVE_FORTRAN)
  tutti_peer_test(mpif_h mpifort -DMPIF_H -fallow-argument-mismatch ${tests}/fortran/integer_handles.F90)
  tutti_peer_test(use_mpi mpifort ${tests}/fortran/integer_handles.F90)
  tutti_peer_test(use_mpi_f08 mpifort ${tests}/fortran/f08.F90)
endif()
