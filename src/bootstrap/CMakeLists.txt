tutti_layer(bootstrap)

tutti_feature(TUTTI_PMIX "Support for launchers that speak PMIx" wanted)
if(wanted)
  pkg_check_modules(PMIX pmix)
endif()
if(wanted AND PMIX_FOUND)
  # Only the headers: the library is loaded when such a launcher is met.
  target_include_directories(tutti_bootstrap SYSTEM PRIVATE ${PMIX_INCLUDE_DIRS})
  tutti_library_folder(tutti_bootstrap TUTTI_PMIX_FOLDER "${PMIX_LIBDIR}")
  set_source_files_properties(pmix_store.cpp PROPERTIES COMPILE_DEFINITIONS TUTTI_HAVE_PMIX)
elseif(wanted STREQUAL ON)
  message(FATAL_ERROR "TUTTI_PMIX is ON, but pkg-config finds no pmix. Install libpmix-dev, or pass -DTUTTI_PMIX=OFF.")
endif()
