mpiwhy_library(formats/base formats/folder formats/journal formats/secrets interposer/contract interposer/host
  interposer/storage)
# Only for the constants of dwarf.h.
target_include_directories(interposer_sampling SYSTEM PRIVATE $<TARGET_PROPERTY:system::dw,INTERFACE_INCLUDE_DIRECTORIES>)
