add_subdirectory(stand_in)
foreach(program twins paths speed)
  tutti_mpi_program(gpu_${program} ${program}.c)
endforeach()

function(tutti_gpu_test name vendor program)
  tutti_test(${name}.${vendor} env TEST_GPU=${vendor} TEST_STAND_INS=${CMAKE_CURRENT_BINARY_DIR}/stand_in
             ${PROJECT_SOURCE_DIR}/tests/support/with-gpu ${ARGN} $<TARGET_FILE:gpu_${program}>)
endfunction()

foreach(vendor cuda hip)
  tutti_gpu_test(paths ${vendor} paths ${TUTTI_MPIEXEC} -n 2)
  tutti_gpu_test(twins.n3 ${vendor} twins ${TUTTI_MPIEXEC} -n 3)
endforeach()
tutti_gpu_test(twins.n1 hip twins ${TUTTI_MPIEXEC} -n 1)
tutti_gpu_test(twins.tcp.n2 cuda twins ${TUTTI_MPIEXEC} -genv TUTTI_TRANSPORTS tcp -n 2)
tutti_gpu_test(tools cuda paths ${TUTTI_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_tools.py ${PROJECT_BINARY_DIR}/bin/mpiexec)

foreach(test p2p/matching coll/sequences win/epochs)
  get_filename_component(name ${test} NAME)
  tutti_mpi_program(gpu_${name} ../${test}.c random_kinds.c)
  tutti_gpu_test(${name} cuda ${name} ${TUTTI_MPIEXEC} -n 3)
endforeach()

if(TUTTI_HAVE_FORTRAN)
  tutti_mpi_program(gpu_from_fortran from_fortran.F90 for_fortran.c)
  add_dependencies(gpu_from_fortran mpi_abi_modules)
  tutti_gpu_test(from_fortran cuda from_fortran ${TUTTI_MPIEXEC} -n 2)
endif()

if(NOT TUTTI_SANITIZE) # a sanitized library cannot be loaded into the programs of Debian's wrappers
  foreach(peer mpich openmpi)
    tutti_test(twins.built_by_${peer} env TEST_GPU=cuda TEST_STAND_INS=${CMAKE_CURRENT_BINARY_DIR}/stand_in
               ${PROJECT_SOURCE_DIR}/tests/support/with-gpu ${PROJECT_SOURCE_DIR}/tests/abi/built-by-peer ${TUTTI_MPIEXEC}
               mpicc.${peer} -I${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR}/twins.c)
  endforeach()
endif()

find_library(REAL_LIBFABRIC fabric)
if(TUTTI_HAVE_OFI AND REAL_LIBFABRIC AND NOT EXISTS /dev/nvidiactl)
  add_library(stand_in_card SHARED card.c)
  target_include_directories(stand_in_card PRIVATE ${PROJECT_SOURCE_DIR}/tests ${LIBFABRIC_INCLUDE_DIRS})
  target_compile_definitions(stand_in_card PRIVATE REAL_LIBFABRIC="${REAL_LIBFABRIC}")
  target_link_libraries(stand_in_card PRIVATE mpi_abi)
  set_target_properties(stand_in_card PROPERTIES OUTPUT_NAME fabric SOVERSION 1 C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
  tutti_mpi_program(gpu_card_paths card_paths.c)
  set(on_card env TUTTI_TRANSPORTS=ofi FI_PROVIDER=tcp FI_TCP_IFACE=lo ${TUTTI_MPIEXEC} -n 2)
  tutti_gpu_test(card_paths cuda card_paths ${on_card})
  if(NOT TUTTI_SANITIZE) # whose library must come first
    tutti_gpu_test(twins.card cuda twins env LD_PRELOAD=libcuda.so.1 ${on_card})
  endif()
endif()
