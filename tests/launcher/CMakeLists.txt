add_executable(member member.cpp)
target_link_libraries(member PRIVATE tutti_base tutti_os tutti_wire tutti_host tutti_bootstrap)
# One folder below the prefix, like the library, so that it finds mpiexec when it spawns on its own.
set_target_properties(member PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(member mpiexec)
tutti_mpi_program(whole_job whole_job.c)

tutti_unit_test(placing SOURCES placing.cpp LAYERS base os wire host launcher)

# tutti_launcher_test(NAME [WRAPPER...]): the Python tests in test_NAME.py.
function(tutti_launcher_test name)
  tutti_test(${name} ${ARGN} ${CMAKE_COMMAND} -E env TEST_BUILD=${PROJECT_BINARY_DIR}
             ${TUTTI_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR} -p test_${name}.py)
endfunction()

foreach(name start streams endings spawn tree batch_systems pmi commands options)
  tutti_launcher_test(${name})
endforeach()
tutti_launcher_test(links ${PROJECT_SOURCE_DIR}/tests/support/with-hosts --decoy)
if(NOT TUTTI_SANITIZE) # users' programs would need the sanitizers too
  tutti_launcher_test(install)
  tutti_launcher_test(job_scripts)
  tutti_launcher_test(building)
  tutti_launcher_test(one_world)
endif()
