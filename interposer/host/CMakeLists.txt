mpiwhy_library(formats/archive formats/folder formats/journal formats/secrets interposer/contract Threads::Threads
  ${CMAKE_DL_LIBS})
