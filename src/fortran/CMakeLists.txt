# The entry points are C++, so only mpi_f08's array sections and the modules need a Fortran compiler.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_shared_entry_points(tutti_fortran SOURCES ${sources} ${PROJECT_BINARY_DIR}/generated/fortran/names.cpp
                          GENERATED fortran/cold_entries.cpp)
target_sources(mpi_mpich PRIVATE ${PROJECT_BINARY_DIR}/generated/mpich/through_c.cpp)
set_source_files_properties(${PROJECT_BINARY_DIR}/generated/mpich/through_c.cpp TARGET_DIRECTORY mpi_mpich
                            PROPERTIES COMPILE_OPTIONS "-Os;-fno-sanitize=all") # the loader runs some of it

add_library(tutti_spellings SHARED ${PROJECT_BINARY_DIR}/generated/fortran/spellings.c)
target_compile_options(tutti_spellings PRIVATE -O1 -g0 -fno-sanitize=all)
install(TARGETS tutti_spellings LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/tutti DESTINATION share)
configure_file(make-modules ${PROJECT_BINARY_DIR}/lib/tutti/make-modules COPYONLY)
install(PROGRAMS make-modules DESTINATION lib/tutti)

if(NOT TUTTI_HAVE_FORTRAN)
  return()
endif()

tutti_shared_entry_points(tutti_sections SOURCES sections/section.cpp sections/describe.f90
                          GENERATED fortran/cold_section_entries.cpp)
target_compile_options(tutti_sections PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-idirafter${TUTTI_FORTRAN_INCLUDE}>)

function(tutti_add_modules target abi folder)
  set(generated ${PROJECT_BINARY_DIR}/generated/${abi})
  add_library(${target}_types OBJECT ${PROJECT_BINARY_DIR}/share/tutti/fortran/${abi}/types.f90)
  add_library(${target}_peer_types OBJECT ${generated}/types.f90)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_types> $<TARGET_OBJECTS:${target}_peer_types>)
  # These hold only declarations: nothing links their objects.
  add_library(${target}_modules OBJECT ${generated}/mpi.f90 ${generated}/mpi_f08.f90)
  target_link_libraries(${target}_modules PRIVATE ${target}_types)
  set_target_properties(${target}_types ${target}_modules PROPERTIES Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  set_target_properties(${target}_peer_types PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${abi})
endfunction()
tutti_add_modules(mpi_abi standard include)
tutti_add_modules(mpi_mpich mpich include/tutti/mpich)
tutti_add_modules(mpi_openmpi openmpi include/tutti/openmpi)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ DESTINATION include FILES_MATCHING PATTERN *.mod PATTERN mpif.h)
