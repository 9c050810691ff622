tutti_layer(transport)

tutti_feature(TUTTI_OFI "Support for RDMA fabrics through libfabric" wanted)
if(wanted)
  pkg_check_modules(LIBFABRIC libfabric>=1.11)
endif()
if(wanted AND LIBFABRIC_FOUND)
  # Only the headers: the library is loaded when a job needs it.
  target_include_directories(tutti_transport SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIRS})
  target_link_libraries(tutti_core INTERFACE rt) # shm_unlink, before glibc 2.34
  tutti_library_folder(tutti_transport TUTTI_LIBFABRIC_FOLDER "${LIBFABRIC_LIBDIR}")
  set_source_files_properties(network.cpp PROPERTIES COMPILE_DEFINITIONS TUTTI_HAVE_OFI)
  set(TUTTI_HAVE_OFI TRUE PARENT_SCOPE)
elseif(wanted STREQUAL ON)
  message(FATAL_ERROR "TUTTI_OFI is ON, but pkg-config finds no libfabric 1.11 or later. "
                      "Install libfabric-dev, or pass -DTUTTI_OFI=OFF.")
else()
  get_target_property(sources tutti_transport SOURCES)
  list(FILTER sources EXCLUDE REGEX "/transport/ofi/[^/]*$")
  set_target_properties(tutti_transport PROPERTIES SOURCES "${sources}")
endif()
