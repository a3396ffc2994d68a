# Finds each installed MPI through its C compiler wrapper. CMake's FindMPI knows only one MPI per build.
#
# Gives the list MPIWHY_MPI_NAMES and, for each NAME in it, the target mpi::NAME and the variables
# MPIWHY_MPI_NAME_WRAPPER and MPIWHY_MPI_NAME_SONAME.

set(MPIWHY_MPI_WRAPPERS "" CACHE STRING
    "A site's own MPI compiler wrappers, each PATH or NAME=PATH; they come before those found on PATH")

function(mpiwhy_mpi_family header_dir result)
  file(STRINGS ${header_dir}/mpi.h macros
       REGEX "^#define +(OPEN_MPI|I_MPI_VERSION|MVAPICH2?_VERSION|MPICH_VERSION) ")
  set(${result} mpi PARENT_SCOPE)
  foreach(family MPICH_VERSION=mpich MVAPICH=mvapich I_MPI_VERSION=intelmpi OPEN_MPI=openmpi)
    string(REPLACE "=" ";" family ${family})
    list(POP_FRONT family macro)
    if(macros MATCHES ${macro})
      set(${result} ${family} PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Adds the MPI behind a wrapper, unless one with the same soname is known: they would share a back end.
function(mpiwhy_add_mpi wrapper name required)
  execute_process(COMMAND ${wrapper} -show OUTPUT_VARIABLE line ERROR_QUIET)
  if(NOT line)
    execute_process(COMMAND ${wrapper} --cray-print-opts=all OUTPUT_VARIABLE line ERROR_QUIET)
  endif()
  separate_arguments(words UNIX_COMMAND "${line}")
  foreach(word ${words})
    if(word MATCHES "^-I(.+)")
      list(APPEND includes ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-D(.+)")
      list(APPEND definitions ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-L(.+)")
      list(APPEND folders ${CMAKE_MATCH_1})
    elseif(NOT word MATCHES "fort|cxx|mpigi" AND word MATCHES "^-l(mpi.*)")
      list(APPEND libraries ${CMAKE_MATCH_1})
    endif()
  endforeach()
  find_path(header_dir mpi.h PATHS ${includes} NO_DEFAULT_PATH NO_CACHE)
  find_library(library NAMES ${libraries} libmpi.so NAMES_PER_DIR HINTS ${folders} NO_CACHE)
  if(header_dir AND libraries AND library)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers ERROR_QUIET)
  endif()
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    if(required)
      message(FATAL_ERROR "MPIWHY_MPI_WRAPPERS: '${wrapper} -show' names no mpi.h and shared MPI library.")
    endif()
    return()
  endif()
  set(soname ${CMAKE_MATCH_1})
  foreach(known ${MPIWHY_MPI_NAMES})
    if(MPIWHY_MPI_${known}_SONAME STREQUAL soname)
      return()
    endif()
  endforeach()

  if(NOT name)
    mpiwhy_mpi_family(${header_dir} name)
  endif()
  if(name IN_LIST MPIWHY_MPI_NAMES)
    string(MAKE_C_IDENTIFIER "${name}_${soname}" name)
  endif()
  add_library(mpi::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(mpi::${name} PROPERTIES
    IMPORTED_LOCATION ${library}
    IMPORTED_SONAME ${soname}
    INTERFACE_INCLUDE_DIRECTORIES "${includes}"
    INTERFACE_COMPILE_DEFINITIONS "${definitions};OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
  set(MPIWHY_MPI_NAMES ${MPIWHY_MPI_NAMES} ${name} PARENT_SCOPE)
  set(MPIWHY_MPI_${name}_WRAPPER ${wrapper} PARENT_SCOPE)
  set(MPIWHY_MPI_${name}_SONAME ${soname} PARENT_SCOPE)
  message(STATUS "Found MPI ${name}: ${soname}, through ${wrapper}")
endfunction()

set(MPIWHY_MPI_NAMES "")
foreach(entry ${MPIWHY_MPI_WRAPPERS})
  string(REGEX MATCH "^(([A-Za-z0-9_]+)=)?(.+)" entry "${entry}")
  mpiwhy_add_mpi("${CMAKE_MATCH_3}" "${CMAKE_MATCH_2}" TRUE)
endforeach()
foreach(program mpicc.openmpi mpicc.mpich mpicc)
  unset(mpiwhy_wrapper)
  find_program(mpiwhy_wrapper ${program} NO_CACHE)
  if(mpiwhy_wrapper)
    mpiwhy_add_mpi(${mpiwhy_wrapper} "" FALSE)
  endif()
endforeach()

if(NOT MPIWHY_MPI_NAMES)
  message(FATAL_ERROR
    "The recorder needs an MPI, and no mpicc was found. On Debian: apt-get install libopenmpi-dev libmpich-dev\n"
    "For an MPI elsewhere, pass -DMPIWHY_MPI_WRAPPERS=/path/to/mpicc.\n"
    "To build only the analyzer, which needs no MPI, pass -DMPIWHY_RECORDER=OFF.")
endif()
