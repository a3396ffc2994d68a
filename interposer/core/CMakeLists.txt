mpiwhy_library(formats/archive formats/base formats/folder formats/journal interposer/contract
  Threads::Threads ${CMAKE_DL_LIBS})
