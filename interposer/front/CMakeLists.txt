add_library(mpiwhy_preload SHARED)
mpiwhy_use_folder_sources(mpiwhy_preload formats/journal interposer/contract)
# Linked as C, so that it never brings a libstdc++ into an application that has its own.
set_target_properties(mpiwhy_preload PROPERTIES OUTPUT_NAME mpiwhy LINKER_LANGUAGE C UNITY_BUILD OFF)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_compile_options(mpiwhy_preload PRIVATE -fno-exceptions -fno-lto -fno-threadsafe-statics -U_FORTIFY_SOURCE
  -U_GLIBCXX_ASSERTIONS -D_GLIBCXX_NO_ASSERTIONS)
# Binding a function of the C library lazily would take kilobytes of the application's stack.
target_link_options(mpiwhy_preload PRIVATE LINKER:-z,now LINKER:-z,defs
  LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(mpiwhy_recorder mpiwhy_preload)
install(TARGETS mpiwhy_preload LIBRARY DESTINATION lib)
