mpiwhy_library(formats/convert formats/convert/clocks formats/convert/events formats/convert/symbols formats/folder
  formats/journal)
target_compile_definitions(formats_convert_definitions PRIVATE MPIWHY_VERSION="${PROJECT_VERSION}")
