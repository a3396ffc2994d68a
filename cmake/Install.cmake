# What is installed beside the programs and libraries, and the Debian package.
# Nothing installed names its prefix, so the prefix can be moved.

# A site's OTF2, Boost or MPI may be outside the loader's path; the programs must run without its modules.
foreach(program mpiwhy mpiwhy-convert mpiwhy-gpus mpiwhy-mpi)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()

set(templates ${CMAKE_CURRENT_LIST_DIR}/install)
set(man_page ${PROJECT_BINARY_DIR}/share/man/man1/mpiwhy.1)
add_custom_command(OUTPUT ${man_page}
  COMMAND ${CMAKE_COMMAND} -DMPIWHY=$<TARGET_FILE:mpiwhy> -DVERSION=${PROJECT_VERSION} -DOUTPUT=${man_page}
          -P ${templates}/ManPage.cmake
  DEPENDS mpiwhy ${templates}/ManPage.cmake ${templates}/mpiwhy.1.in
  VERBATIM)
add_custom_target(man_page ALL DEPENDS ${man_page})

install(FILES ${man_page} DESTINATION share/man/man1)
install(FILES ${templates}/completion.bash DESTINATION share/bash-completion/completions RENAME mpiwhy)
install(FILES ${templates}/modulefile DESTINATION share/modulefiles/mpiwhy RENAME ${PROJECT_VERSION})
install(FILES README.md DESTINATION share/doc/mpiwhy OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/mpiwhy OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mpiwhy project")
set(CPACK_PACKAGE_DESCRIPTION
    "Records an unmodified MPI program into an OTF2 trace, and explains what its time was lost to.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich")
set(CPACK_PROJECT_CONFIG_FILE ${templates}/NoMpiDependency.cmake)
include(CPack)
