# Compiler settings, and the functions that declare a stage or its tests.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build tree has the installed layout, so programs find the libraries the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
# Without it, GCC inlines no ordinary function of position-independent code.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  # GCC 12 reports an overlap in plain std::string concatenation.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(MPIWHY_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
if(MPIWHY_SANITIZE)
  add_compile_options(-fsanitize=${MPIWHY_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MPIWHY_SANITIZE})
endif()

# Data flows one way.
set_property(GLOBAL PROPERTY GLOBAL_DEPENDS_NO_CYCLES ON)

# Makes TARGET of the current folder's sources. After it come what they use: the project's folders, such as
# formats/base, and other libraries. The build refuses an include from any other folder.
function(mpiwhy_use_folder_sources target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  list(JOIN ARGN , uses)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${target}.includes)
  set(check ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${sources} ${check} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DUSES=${uses} -DSTAMP=${stamp} -P ${check} VERBATIM)
  add_custom_target(${target}_includes DEPENDS ${stamp})
  add_dependencies(${target} ${target}_includes)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  string(REPLACE / _ libraries "${ARGN}")
  target_link_libraries(${target} PUBLIC ${libraries})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MPIWHY_UNITY} UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# The current folder as a static library, named after its path: formats_base.
function(mpiwhy_library)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  string(REPLACE / _ name ${folder})
  add_library(${name} STATIC)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  mpiwhy_use_folder_sources(${name} ${ARGN})
  mpiwhy_add_subfolders()
endfunction()

# A GoogleTest program of the current folder's sources.
function(mpiwhy_unit_tests name)
  add_executable(${name})
  mpiwhy_use_folder_sources(${name} GTest::gmock_main ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  add_dependencies(unit_tests ${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS unit TIMEOUT 600 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

function(mpiwhy_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
