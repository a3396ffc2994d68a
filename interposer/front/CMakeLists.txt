add_library(mpiwhy_preload SHARED)
mpiwhy_use_folder_sources(mpiwhy_preload formats/journal interposer/contract ${CMAKE_DL_LIBS} Threads::Threads)
# Linked as C, so that it never brings a libstdc++ into an application that has its own.
set_target_properties(mpiwhy_preload PROPERTIES OUTPUT_NAME mpiwhy LINKER_LANGUAGE C UNITY_BUILD OFF)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(mpiwhy_preload PRIVATE -fno-exceptions -fno-lto)
target_link_options(mpiwhy_preload PRIVATE
  LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(mpiwhy_recorder mpiwhy_preload)
install(TARGETS mpiwhy_preload LIBRARY DESTINATION lib)
