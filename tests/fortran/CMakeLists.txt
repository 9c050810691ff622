if(NOT TUTTI_HAVE_FORTRAN)
  return()
endif()

# Warnings are errors here, because a user's call must compile without one.
function(tutti_fortran_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEFINE" ${ARGN})
  tutti_mpi_test(${name} SOURCES ${ARG_SOURCES} RANKS 2)
  add_dependencies(${name} mpi_abi_modules)
  target_compile_definitions(${name} PRIVATE ${ARG_DEFINE})
  target_compile_options(${name} PRIVATE -Wall -Werror)
  set_target_properties(${name} PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}.modules)
endfunction()

tutti_fortran_test(mpif_h SOURCES integer_handles.F90 DEFINE MPIF_H)
tutti_fortran_test(use_mpi SOURCES integer_handles.F90)
tutti_fortran_test(use_mpi_f08 SOURCES f08.F90 read_in_c.c DEFINE OWN)
tutti_fortran_test(fixed_form SOURCES fixed_form.f)

if(NOT TUTTI_SANITIZE) # the plug-ins would need the sanitizers too
  add_executable(plugin_host plugin_host.c)
  target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
  set(plugins ${CMAKE_CURRENT_SOURCE_DIR}/plugins ${TUTTI_MPIEXEC} $<TARGET_FILE:plugin_host>)
  tutti_test(plugins.standard ${plugins} ${PROJECT_BINARY_DIR}/bin/mpifort libmpi_abi.so.1)
  tutti_test(plugins.built_by_mpich ${plugins} mpifort.mpich libmpich.so.12)
  tutti_test(plugins.built_by_openmpi ${plugins} mpifort.openmpi libmpi.so.40)
endif()
