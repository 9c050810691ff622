# Each program runs as plain messages, and again following the host's map.
function(tutti_collective_test name)
  cmake_parse_arguments(ARG "" "" "RANKS;HOSTS" ${ARGN})
  tutti_mpi_program(coll_${name} ${name}.c)
  set(program $<TARGET_FILE:coll_${name}>)
  foreach(ranks ${ARG_RANKS})
    tutti_test(${name}.messages.n${ranks} ${TUTTI_MPIEXEC} -genv TUTTI_SHARED_COLLECTIVES_AFTER 1G -n ${ranks} ${program})
    tutti_test_in_both_modes(${name}.shared ${ranks} ${program})
  endforeach()
  tutti_test(${name}.interleaved.n12 env "TUTTI_MADE_UP_HOST=pack:2 l3:2 core:3 pu:1"
             ${TUTTI_MPIEXEC} --map-by socket --bind-to core -n 12 ${program})
  tutti_test(${name}.tcp.n3 ${TUTTI_MPIEXEC} -genv TUTTI_TRANSPORTS tcp -n 3 ${program})
  foreach(hosts ${ARG_HOSTS})
    tutti_test(${name}.on.${hosts} env TUTTI_LAUNCH_AGENT=${CMAKE_CURRENT_SOURCE_DIR}/start-here TUTTI_INTERFACES=lo
               ${TUTTI_MPIEXEC} -H ${hosts} ${program})
  endforeach()
endfunction()

tutti_collective_test(movement RANKS 1 2 17 HOSTS a:2,b:3)
tutti_collective_test(reductions RANKS 1 2 7 21 HOSTS a:3,b:1)
tutti_collective_test(overlap RANKS 2 5 HOSTS a:2,b:1)
tutti_mpi_test(coll_misuse SOURCES misuse.c RANKS 3 TCP_RANKS 3)
tutti_mpi_test(coll_intercomm SOURCES intercomm.c RANKS 2 5 TCP_RANKS 5)
tutti_mpi_test(coll_neighbors SOURCES neighbors.c RANKS 1 2 5)
tutti_mpi_test(coll_lifetimes SOURCES lifetimes.c RANKS 4)
tutti_mpi_test(coll_large SOURCES large.c RANKS 2)
tutti_mpi_test(coll_threads SOURCES threads.c RANKS 3)

tutti_mpi_program(coll_sequences sequences.c)
foreach(ranks 2 3 9 19)
  tutti_test_in_both_modes(sequences ${ranks} $<TARGET_FILE:coll_sequences>)
endforeach()

# The simulation stands in for the p2p layer.
tutti_unit_test(coll_simulation SOURCES simulation.cpp simulation_test.cpp
                LAYERS base os wire host device object datatype bootstrap transport engine coll)
tutti_mpi_test(coll_unattended_threads SOURCES unattended_threads.c RANKS 3 TCP_RANKS 3)

tutti_mpi_program(coll_across_hosts across_hosts.c)
tutti_test(across_hosts env TUTTI_LAUNCH_AGENT=${PROJECT_SOURCE_DIR}/tests/support/agent-here
           ${TUTTI_MPIEXEC} -H a:8,b:8,c:8,d:8,e:8,f:8,g:8,h:8 $<TARGET_FILE:coll_across_hosts>)
tutti_unit_test(scale SOURCES simulation.cpp scale_test.cpp
                LAYERS base os wire host device object datatype bootstrap transport engine coll launcher)
