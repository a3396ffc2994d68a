# One back end for each MPI. libmpiwhy.so finds it by the soname of the MPI that the process has loaded.

set(mpich_abi_sonames libmpich.so.12 libmpi.so.12 libmpi_cray.so.12)
foreach(name ${MPIWHY_MPI_NAMES})
  list(APPEND served_sonames ${MPIWHY_MPI_${name}_SONAME})
endforeach()

# Intel's cores from Skylake to Cascade Lake decode a jump across such a boundary anew each time.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-Wa,-mbranches-within-32B-boundaries MPIWHY_CAN_ALIGN_JUMPS)
add_compile_options($<$<BOOL:${MPIWHY_CAN_ALIGN_JUMPS}>:-Wa,-mbranches-within-32B-boundaries>)

foreach(name ${MPIWHY_MPI_NAMES})
  set(target mpiwhy_backend_${name})
  set(soname ${MPIWHY_MPI_${name}_SONAME})
  add_library(${target} MODULE)
  mpiwhy_use_folder_sources(${target} formats/journal interposer/calls interposer/contract interposer/lifecycle
    mpi::${name})
  # No run path: the MPI is loaded already, and it must be the application's.
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME backend-${soname}
    LIBRARY_OUTPUT_DIRECTORY ${private_folder} SKIP_BUILD_RPATH ON)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--as-needed LINKER:--gc-sections
    LINKER:--wrap=__gxx_personality_v0
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_dependencies(mpiwhy_recorder ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib/mpiwhy)

  # MPICH's handles are plain numbers, so its back end needs no symbol and serves all that share its ABI.
  if((soname IN_LIST mpich_abi_sonames OR soname MATCHES "^libmpi_.*\\.so\\.12$") AND NOT name MATCHES "^openmpi")
    foreach(other ${mpich_abi_sonames})
      if(NOT other IN_LIST served_sonames)
        list(APPEND served_sonames ${other})
        file(MAKE_DIRECTORY ${private_folder})
        file(CREATE_LINK backend-${soname}.so ${private_folder}/backend-${other}.so SYMBOLIC)
        install(FILES ${private_folder}/backend-${other}.so DESTINATION lib/mpiwhy)
      endif()
    endforeach()
  endif()
endforeach()
