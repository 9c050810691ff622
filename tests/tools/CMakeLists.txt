tutti_mpi_test(tools_mpi_t SOURCES mpi_t.c RANKS 2 TCP_RANKS 2)

foreach(program stuck misuse races chance workload generated generated_windows victim recovery)
  tutti_mpi_program(tools_${program} ${program}.c)
  target_compile_options(tools_${program} PRIVATE -g -O0)
endforeach()
tutti_mpi_program(survive ${PROJECT_SOURCE_DIR}/examples/survive.c)
tutti_mpi_program(gather_bug ${PROJECT_SOURCE_DIR}/examples/gather_bug.c)
add_dependencies(tools_stuck tutti-status)
target_link_libraries(tools_races PRIVATE oshmem)

add_library(tools_library SHARED library.c)
set_target_properties(tools_library PROPERTIES OUTPUT_NAME petsc_stand_in C_VISIBILITY_PRESET default)
target_link_libraries(tools_library PRIVATE mpi_abi)
target_link_libraries(tools_stuck PRIVATE tools_library)

foreach(front mpich openmpi)
  add_executable(tools_recovery_${front} recovery.c)
  target_link_libraries(tools_recovery_${front} PRIVATE mpi_${front})
  target_include_directories(tools_recovery_${front} PRIVATE ${PROJECT_SOURCE_DIR}/src/abi) # for mpi-ext.h
endforeach()

# A program with AddressSanitizer on a library without, as users have it.
if(NOT TUTTI_SANITIZE)
  tutti_mpi_program(tools_misuse_asan misuse.c)
  target_compile_options(tools_misuse_asan PRIVATE -g -O0 -fsanitize=address)
  target_link_options(tools_misuse_asan PRIVATE -fsanitize=address)
endif()

foreach(suite diagnosis checking profiling replay python recovery seeded)
  tutti_test(${suite} ${CMAKE_COMMAND} -E env BUILD_FOLDER=${PROJECT_BINARY_DIR} SANITIZERS=${TUTTI_SANITIZE}
             ${TUTTI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
endforeach()
