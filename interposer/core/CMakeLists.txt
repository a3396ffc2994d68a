mpiwhy_library(formats/archive formats/base formats/folder formats/journal formats/secrets interposer/contract
  Threads::Threads ${CMAKE_DL_LIBS})
# Only for the constants of dwarf.h.
target_include_directories(interposer_core SYSTEM PRIVATE $<TARGET_PROPERTY:system::dw,INTERFACE_INCLUDE_DIRECTORIES>)
