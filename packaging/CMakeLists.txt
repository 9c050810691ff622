# What is installed besides the programs, libraries and headers. Nothing here names the prefix, so the tree can move.

# tutti_install_links(FOLDER FILE NAME...): more names for a file that is installed in FOLDER.
function(tutti_install_links folder file)
  foreach(name ${ARGN})
    file(CREATE_LINK ${file} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
  endforeach()
endfunction()

foreach(abi standard mpich openmpi)
  if(abi STREQUAL standard)
    set(name tutti)
    set(cflags "")
    set(libs "-L\${libdir} -Wl,-rpath,\${libdir} -lmpi_abi")
  else()
    set(name tutti-${abi})
    set(cflags "-I\${includedir}/tutti/${abi} ")
    set(libs "-L\${libdir}/tutti/${abi} -L\${libdir}/tutti -Wl,-rpath,\${libdir}/tutti -Wl,--disable-new-dtags -lmpi")
  endif()
  configure_file(tutti.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
endforeach()
tutti_install_links(lib/pkgconfig tutti.pc mpi.pc mpi-c.pc mpi-cxx.pc mpi-fort.pc)

install(DIRECTORY man/ DESTINATION share/man/man1)
tutti_install_links(share/man/man1 mpiexec.1 mpirun.1 oshrun.1)
tutti_install_links(share/man/man1 mpicc.1 mpicxx.1 mpic++.1 mpifort.1 mpif90.1 mpif77.1 oshcc.1 oshcxx.1 oshc++.1)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME mpiexec)
tutti_install_links(share/bash-completion/completions mpiexec mpirun oshrun tutti-env tutti-info tutti-status)

install(FILES modulefile DESTINATION share/modulefiles/tutti RENAME ${PROJECT_VERSION})

install(DIRECTORY ../docs ../examples DESTINATION share/doc/tutti)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/tutti OPTIONAL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME tutti)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
set(CPACK_PACKAGE_FILE_NAME tutti-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Tutti project")
set(CPACK_PACKAGE_DESCRIPTION "Runs programs built for the standard ABI, Open MPI or MPICH, and has its own launcher.")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/each_package.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libgcc-s1, libstdc++6")
# The libraries among these are loaded when they are first needed.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, libc6-dev, libhwloc15, libdw1, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, gfortran, libfabric1, libpmix2")
include(CPack)
