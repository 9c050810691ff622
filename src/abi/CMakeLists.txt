# A front is the core, the code that all ABIs share, and one ABI's definitions.
add_library(tutti_fronts INTERFACE)

# tutti_shared_entry_points(NAME SOURCES file... GENERATED file...): code for every front, compiled once.
function(tutti_shared_entry_points name)
  cmake_parse_arguments(ARG "" "" "SOURCES;GENERATED" ${ARGN})
  list(TRANSFORM ARG_GENERATED PREPEND ${PROJECT_BINARY_DIR}/generated/)
  set_source_files_properties(${ARG_GENERATED} PROPERTIES COMPILE_OPTIONS -Os)
  add_library(${name} OBJECT ${ARG_SOURCES} ${ARG_GENERATED})
  target_link_libraries(${name} PRIVATE tutti_common)
  tutti_compile_as_one(${name})
  target_sources(tutti_fronts INTERFACE $<TARGET_OBJECTS:${name}>)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_shared_entry_points(tutti_abi SOURCES ${sources} GENERATED abi/cold_entries.cpp)

# tutti_library_names(TARGET FOLDER NAME...): more names for a library, as links in the build tree and when installed.
function(tutti_library_names target folder)
  set(links ${PROJECT_BINARY_DIR}/${folder})
  file(MAKE_DIRECTORY ${links})
  foreach(name ${ARGN})
    add_custom_command(TARGET ${target} POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
      $<PATH:RELATIVE_PATH,$<TARGET_FILE:${target}>,${links}> ${links}/${name})
    install(FILES ${links}/${name} DESTINATION ${folder})
  endforeach()
endfunction()

# tutti_front(TARGET ABI FOLDER HEADER_FOLDER)
function(tutti_front target abi folder header_folder)
  set(generated ${PROJECT_BINARY_DIR}/generated/${abi})
  file(GLOB own_sources CONFIGURE_DEPENDS ${abi}/*.cpp)
  add_library(${target} SHARED ${own_sources} ${generated}/front.cpp)
  target_include_directories(${target} PUBLIC ${header_folder})
  target_link_libraries(${target} PRIVATE tutti_core tutti_fronts)
  install(TARGETS ${target} LIBRARY DESTINATION ${folder})
  # Whichever MPI library a Makefile names, our header must meet our library, so the wrappers search this folder first.
  # claim_plain_name() in other_libraries.cpp uses it too.
  tutti_library_names(${target} lib/tutti/${abi} libmpi.so libmpich.so libmpifort.so libmpichfort.so libmpicxx.so
    libmpichcxx.so libmpi_cxx.so libmpi_mpifh.so libmpi_usempi_ignore_tkr.so libmpi_usempif08.so)
  file(RELATIVE_PATH own_names /${folder} /lib/tutti/${abi})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${generated}/exports.map LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} INSTALL_RPATH $ORIGIN/${own_names} BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${generated}/exports.map,--exclude-libs,ALL,--gc-sections,--as-needed,-O1,--disable-new-dtags
    # Our threads and exit handlers outlive a dlclose.
    LINKER:-z,nodelete)
  if(NOT TUTTI_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--no-undefined)
  endif()
endfunction()

tutti_front(mpi_abi standard lib ${PROJECT_BINARY_DIR}/include)
set_target_properties(mpi_abi PROPERTIES SOVERSION 1)
configure_file(mpi-ext.h ${PROJECT_BINARY_DIR}/include/mpi-ext.h COPYONLY)
tutti_library_names(mpi_abi lib libmpi.so)
install(FILES ${PROJECT_BINARY_DIR}/include/mpi.h mpi-ext.h DESTINATION include)

# The other ABIs have a folder of their own, which mpiexec and tutti-env put first on the library path.
tutti_front(mpi_mpich mpich lib/tutti ${PROJECT_BINARY_DIR}/include/tutti/mpich)
tutti_front(mpi_openmpi openmpi lib/tutti ${PROJECT_BINARY_DIR}/include/tutti/openmpi)
set_target_properties(mpi_mpich PROPERTIES OUTPUT_NAME mpich SUFFIX .so.12)
set_target_properties(mpi_openmpi PROPERTIES OUTPUT_NAME mpi SUFFIX .so.40)
tutti_library_names(mpi_mpich lib/tutti libmpich.so libmpi.so.12 libmpichfort.so.12 libmpifort.so.12)
tutti_library_names(mpi_openmpi lib/tutti
  libmpi.so libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40)

install(DIRECTORY ${PROJECT_BINARY_DIR}/include/tutti DESTINATION include FILES_MATCHING PATTERN mpi.h)

add_subdirectory(cxx)
