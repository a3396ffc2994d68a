add_executable(mpiwhy)
mpiwhy_use_folder_sources(mpiwhy)
target_compile_definitions(mpiwhy PRIVATE MPIWHY_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpiwhy PRIVATE mpiwhy_values Boost::program_options)
foreach(stage mpiwhy_cli mpiwhy_views mpiwhy_convert mpiwhy_launch mpiwhy_logs mpiwhy_tables mpiwhy_export
              mpiwhy_pictures mpiwhy_report mpiwhy_compare mpiwhy_predict)
  target_link_libraries(mpiwhy PRIVATE $<TARGET_NAME_IF_EXISTS:${stage}>)
endforeach()
install(TARGETS mpiwhy RUNTIME DESTINATION bin)
