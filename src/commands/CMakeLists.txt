# tutti_command(NAME file... [ALIASES name...]): a program in bin/, on the layers base, os and wire.
function(tutti_command name)
  cmake_parse_arguments(ARG "" "" "ALIASES" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE tutti_base tutti_os tutti_wire)
  # Loading the shared C++ library would take longer than the rest of a small job's launch.
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed)
  install(TARGETS ${name} DESTINATION bin)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  foreach(alias ${ARG_ALIASES})
    file(CREATE_LINK ${name} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${alias} SYMBOLIC)
    install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${alias} DESTINATION bin)
  endforeach()
endfunction()

tutti_command(mpiexec mpiexec.cpp ALIASES mpirun oshrun)
target_link_libraries(mpiexec PRIVATE tutti_launcher tutti_host)
# For parallel debuggers.
file(CONFIGURE OUTPUT mpir.list CONTENT "{ MPIR_*; };")
target_link_options(mpiexec PRIVATE LINKER:--dynamic-list=${CMAKE_CURRENT_BINARY_DIR}/mpir.list)

tutti_command(mpicc mpicc.cpp build_flags.cpp ALIASES mpicxx mpic++ mpifort mpif90 mpif77 oshcc oshcxx oshc++)

tutti_command(tutti-env tutti_env.cpp)
tutti_command(tutti-info tutti_info.cpp inspect.cpp)
target_link_libraries(tutti-env PRIVATE tutti_launcher tutti_host)
target_link_libraries(tutti-info PRIVATE tutti_launcher tutti_host)

# It links no library at all, so the compiler must not make calls to any.
add_library(auditor MODULE auditor/names.cpp auditor/thread_storage.cpp auditor/strlen.c)
target_include_directories(auditor PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(auditor PRIVATE -O2 -fno-builtin -fno-exceptions -fno-stack-protector -fno-sanitize=all)
target_link_options(auditor PRIVATE -nostdlib -fno-sanitize=all LINKER:--no-undefined)
set_target_properties(auditor PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tutti)
install(TARGETS auditor LIBRARY DESTINATION lib/tutti)

add_dependencies(mpiexec mpicc auditor)

tutti_command(tutti-status tutti_status.cpp)
