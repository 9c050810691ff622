tutti_unit_test(datatype_streams SOURCES streams_test.cpp LAYERS base os device object datatype)

tutti_mpi_test(datatype_random SOURCES random_types.c RANKS 2 TCP_RANKS 2)
tutti_mpi_test(datatype_rules SOURCES rules.c RANKS 1)
tutti_mpi_test(datatype_operations SOURCES operations.cpp RANKS 1)
tutti_mpi_test(datatype_external32 SOURCES external32.c RANKS 1)

tutti_mpi_program(long_double long_double.c)
foreach(transport shm tcp)
  tutti_test(long_double.${transport} env TUTTI_PORTABLE_LONG_DOUBLE=on TUTTI_TRANSPORTS=${transport}
             ${TUTTI_MPIEXEC} -n 3 $<TARGET_FILE:long_double>)
endforeach()
tutti_test(long_double.checked env TUTTI_PORTABLE_LONG_DOUBLE=on ${TUTTI_MPIEXEC} --check -n 3 $<TARGET_FILE:long_double>)
