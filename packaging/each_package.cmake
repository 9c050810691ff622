# cpack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL DEB)
  # Not /usr, where the names mpicc and mpiexec belong to the distribution's MPI packages.
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/tutti)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_links.cmake)
endif()
if(TUTTI_INSTALLED_TREE)
  # Such a tree is copied as it is, with no prefix put in front.
  set(CPACK_INSTALL_CMAKE_PROJECTS "")
  set(CPACK_INSTALLED_DIRECTORIES ${TUTTI_INSTALLED_TREE} ./${CPACK_PACKAGING_INSTALL_PREFIX})
endif()
