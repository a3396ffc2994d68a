mpiwhy_library(formats/convert formats/journal system::dw system::elf ${CMAKE_DL_LIBS})
