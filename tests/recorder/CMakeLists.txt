# MPI programs for the recorder's end-to-end tests, built for each MPI into tests/MPI/.
if(NOT MPIWHY_RECORDER)
  return()
endif()
add_custom_target(recorder_tests DEPENDS mpiwhy mpiwhy_recorder)
add_compile_options(-g -O0)

function(mpiwhy_test_program target folder name)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${folder})
  add_dependencies(recorder_tests ${target})
endfunction()

foreach(mpi ${MPIWHY_MPI_NAMES})
  add_library(scenario_code_${mpi} OBJECT)
  mpiwhy_use_folder_sources(scenario_code_${mpi})
  target_link_libraries(scenario_code_${mpi} PUBLIC mpi::${mpi} Threads::Threads)
  add_executable(scenarios_${mpi})
  add_library(scenarios_plugin_${mpi} MODULE)
  add_library(other_profiler_${mpi} MODULE preloads/other_profiler.cpp)
  target_link_libraries(scenarios_${mpi} PRIVATE scenario_code_${mpi})
  target_link_libraries(scenarios_plugin_${mpi} PRIVATE scenario_code_${mpi})
  target_link_libraries(other_profiler_${mpi} PRIVATE mpi::${mpi})
  mpiwhy_test_program(scenarios_${mpi} ${mpi} scenarios)
  mpiwhy_test_program(scenarios_plugin_${mpi} ${mpi} plugin)
  mpiwhy_test_program(other_profiler_${mpi} ${mpi} other_profiler)
endforeach()

add_library(wrong_clock MODULE preloads/wrong_clock.cpp)
mpiwhy_test_program(wrong_clock . wrong_clock)
add_executable(plugin_host preloads/plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
mpiwhy_test_program(plugin_host . plugin_host)
