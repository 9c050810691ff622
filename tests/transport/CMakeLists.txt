add_executable(transport_test rig.cpp fake.cpp contract_test.cpp channel_test.cpp tcp_test.cpp)
# One translation unit, because reading GoogleTest's headers takes longer than compiling the tests.
set_target_properties(transport_test PROPERTIES UNITY_BUILD ON)
target_compile_options(transport_test PRIVATE -O0)
target_include_directories(transport_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
foreach(layer base os wire host device object datatype bootstrap transport engine)
  target_link_libraries(transport_test PRIVATE tutti_${layer})
endforeach()
target_link_libraries(transport_test PRIVATE GTest::gtest_main)
target_link_options(transport_test PRIVATE -Wl,--gc-sections)
tutti_test(units transport_test --gtest_filter=-Fabric*)

tutti_mpi_test(footprint SOURCES footprint.c TCP_RANKS 16)

tutti_mpi_program(transport_member member.c)
# tutti_hosts_test(NAME): the Python tests in test_NAME.py, on three hosts in network namespaces.
function(tutti_hosts_test name)
  tutti_test(${name} ${PROJECT_SOURCE_DIR}/tests/support/with-hosts
             ${TUTTI_PYTHON} -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR} -p test_${name}.py)
  set_tests_properties(transport.${name} PROPERTIES
    ENVIRONMENT "TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/launcher")
endfunction()
tutti_hosts_test(addresses)

if(NOT TUTTI_HAVE_OFI)
  return()
endif()
target_compile_definitions(transport_test PRIVATE TUTTI_HAVE_OFI)
target_sources(transport_test PRIVATE ofi_test.cpp)
target_include_directories(transport_test SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIRS})

# tutti_fabric_test(NAME COMMAND...): runs on each provider that needs no device.
function(tutti_fabric_test name)
  foreach(provider tcp shm)
    tutti_test(${name}.ofi_${provider} ${ARGN})
    set_tests_properties(transport.${name}.ofi_${provider} PROPERTIES
      ENVIRONMENT "TUTTI_TRANSPORTS=ofi;FI_PROVIDER=${provider};FI_TCP_IFACE=lo")
  endforeach()
endfunction()

tutti_hosts_test(selection)
find_library(REAL_LIBFABRIC fabric HINTS ${LIBFABRIC_LIBDIR} REQUIRED)
add_library(stand_in_providers SHARED providers.c)
target_include_directories(stand_in_providers PRIVATE ${PROJECT_SOURCE_DIR}/tests ${LIBFABRIC_INCLUDE_DIRS})
target_compile_definitions(stand_in_providers PRIVATE REAL_LIBFABRIC="${REAL_LIBFABRIC}")
set_target_properties(stand_in_providers PROPERTIES OUTPUT_NAME fabric SOVERSION 1 C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/providers)
tutti_hosts_test(cards)
tutti_fabric_test(contract transport_test --gtest_filter=Fabric*)

tutti_mpi_program(transport_memory memory.c)
foreach(program transport_memory p2p_messages win_access win_epochs)
  tutti_fabric_test(${program} ${TUTTI_MPIEXEC} -n 2 $<TARGET_FILE:${program}>)
endforeach()
