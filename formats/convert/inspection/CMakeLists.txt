mpiwhy_library(formats/base formats/convert formats/convert/symbols formats/journal)
# That header came with version 4.
mpiwhy_find_library(zydis Zydis/Disassembler.h Zydis)
if(zydis_FOUND AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_link_libraries(formats_convert_inspection PRIVATE system::zydis)
  target_compile_definitions(formats_convert_inspection PRIVATE MPIWHY_HAS_ZYDIS)
else()
  message(STATUS "Zydis 4 (libzydis-dev) not found, or no x86-64: traces will not show a bad build or subnormal "
                 "numbers, and a loop's limit only by hardware counters")
endif()
