tutti_mpi_test(groups SOURCES groups.c RANKS 5)
tutti_mpi_test(communicators SOURCES communicators.c RANKS 1 2 5 TCP_RANKS 3)
tutti_mpi_test(topologies SOURCES topologies.c RANKS 1 6)
tutti_mpi_test(annotations SOURCES annotations.c RANKS 2)
tutti_mpi_test(many_communicators SOURCES many_communicators.c RANKS 2)
tutti_mpi_test(threads_make_communicators SOURCES threads_make_communicators.c RANKS 2)
tutti_mpi_test(ports SOURCES ports.c RANKS 3)

tutti_mpi_program(lifecycle lifecycle.c)
foreach(rule sessions_open_before_during_and_after_the_world only_sessions_need_no_init finalize_runs_callbacks_of_self
             forked_child_leaves_the_job_alone closing_a_session_delivers_freed_sends)
  tutti_test(${rule} ${TUTTI_MPIEXEC} -n 2 $<TARGET_FILE:lifecycle> ${rule})
endforeach()
tutti_test(initial_errhandler ${TUTTI_MPIEXEC} -initial-errhandler mpi_errors_return -n 1 $<TARGET_FILE:lifecycle>
           errors_return_from_start_to_end)
target_compile_options(lifecycle PRIVATE -g)

tutti_mpi_program(spawn spawn.c)
tutti_test(spawn.n2 ${TUTTI_MPIEXEC} -n 2 $<TARGET_FILE:spawn>)
tutti_test(spawn.singleton spawn)
set(with_hosts ${PROJECT_SOURCE_DIR}/tests/support/with-hosts)
tutti_test(spawn.hosts ${with_hosts} ${TUTTI_MPIEXEC} -H host1,host2 $<TARGET_FILE:spawn>)
tutti_test(spawn.singleton_on_hosts ${with_hosts} $<TARGET_FILE:spawn> children_start_on_the_named_host)

foreach(script fatal_errors separate_jobs)
  tutti_test(${script} ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${TUTTI_MPIEXEC} $<TARGET_FILE:lifecycle>)
endforeach()
tutti_test(separate_jobs.hosts ${with_hosts} -n 2 ${CMAKE_CURRENT_SOURCE_DIR}/separate_jobs.sh ${TUTTI_MPIEXEC}
           $<TARGET_FILE:lifecycle>)
tutti_unit_test(agreement SOURCES agreement_test.cpp ${PROJECT_SOURCE_DIR}/src/comm/recovery_protocol.cpp LAYERS base)
tutti_test(ports.checked ${TUTTI_MPIEXEC} --check -n 3 $<TARGET_FILE:ports>)
