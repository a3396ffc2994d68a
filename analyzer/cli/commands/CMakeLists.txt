add_executable(mpiwhy)
mpiwhy_use_folder_sources(mpiwhy analyzer/benchmarks analyzer/cli analyzer/compare analyzer/experiments
  analyzer/launch analyzer/launch/doctor analyzer/launch/running analyzer/model analyzer/predict analyzer/rules
  analyzer/study analyzer/summary analyzer/timelines analyzer/views/export formats/base formats/folder formats/journal
  formats/text)
target_compile_definitions(mpiwhy PRIVATE MPIWHY_VERSION="${PROJECT_VERSION}")
install(TARGETS mpiwhy RUNTIME DESTINATION bin)
