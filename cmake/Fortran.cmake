# Sets TUTTI_HAVE_FORTRAN. The modules use gfortran's directives, and the entry points its calling convention.
tutti_feature(TUTTI_FORTRAN "Build mpif.h, the mpi module and mpi_f08" wanted)

set(TUTTI_HAVE_FORTRAN FALSE)
if(wanted)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(TUTTI_HAVE_FORTRAN TRUE)
    execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include
                    OUTPUT_VARIABLE TUTTI_FORTRAN_INCLUDE OUTPUT_STRIP_TRAILING_WHITESPACE)
  elseif(wanted STREQUAL ON)
    message(FATAL_ERROR "TUTTI_FORTRAN is ON, but no Fortran compiler was found that is gfortran 12 or later. "
                        "Install one, name it with -DCMAKE_Fortran_COMPILER, or pass -DTUTTI_FORTRAN=OFF.")
  else()
    message(STATUS "No gfortran 12 or later: building without the Fortran modules")
  endif()
endif()
