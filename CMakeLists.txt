cmake_minimum_required(VERSION 3.25)
project(Tutti VERSION 0.1.0 DESCRIPTION "MPI 5.0 and OpenSHMEM 1.6" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(BUILD_TESTING "Build the tests" ON)

include(cmake/Compiler.cmake)
include(cmake/Features.cmake)
include(cmake/Fortran.cmake)
include(cmake/Layers.cmake)
include(cmake/Generate.cmake)

# The layers, lowest first; scripts/check-layers holds each folder to this order.
foreach(folder base os wire host device object datatype bootstrap transport engine p2p onesided coll comm win io tools shmem api
               abi fortran launcher commands)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
