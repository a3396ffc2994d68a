add_executable(mpiwhy)
mpiwhy_use_folder_sources(mpiwhy)
target_compile_definitions(mpiwhy PRIVATE MPIWHY_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpiwhy PRIVATE
  mpiwhy_cli mpiwhy_compare mpiwhy_export mpiwhy_launch mpiwhy_logs mpiwhy_pictures mpiwhy_predict
  mpiwhy_reporting mpiwhy_tables)
install(TARGETS mpiwhy RUNTIME DESTINATION bin)
