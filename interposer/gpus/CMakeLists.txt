add_executable(mpiwhy-gpus)
mpiwhy_use_folder_sources(mpiwhy-gpus formats/folder Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(mpiwhy-gpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${private_folder})
# It runs with the application's LD_LIBRARY_PATH, which may hold an older libstdc++.
target_link_options(mpiwhy-gpus PRIVATE -static-libstdc++ LINKER:--as-needed)
add_dependencies(mpiwhy_recorder mpiwhy-gpus)
install(TARGETS mpiwhy-gpus RUNTIME DESTINATION lib/mpiwhy)
