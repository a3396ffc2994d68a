add_executable(mpiwhy-convert)
mpiwhy_use_folder_sources(mpiwhy-convert formats/convert formats/folder)
set_target_properties(mpiwhy-convert PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${private_folder})
# It runs with the application's LD_LIBRARY_PATH, which may hold an older libstdc++.
target_link_options(mpiwhy-convert PRIVATE -static-libstdc++ LINKER:--as-needed)
add_dependencies(mpiwhy_recorder mpiwhy-convert)
install(TARGETS mpiwhy-convert RUNTIME DESTINATION lib/mpiwhy)
