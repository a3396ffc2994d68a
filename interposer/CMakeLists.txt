if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
  message(FATAL_ERROR "The recorder runs on x86-64 and AArch64 only. For the analyzer alone, pass -DMPIWHY_RECORDER=OFF.")
endif()

set(private_folder ${PROJECT_BINARY_DIR}/lib/mpiwhy)
add_compile_definitions(MPIWHY_VERSION="${PROJECT_VERSION}")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# Builds all that a recording needs.
add_custom_target(mpiwhy_recorder)
mpiwhy_add_subfolders()
