# libgcc_s comes first so that it, not libunwind, supplies the _Unwind_* functions.
mpiwhy_library(formats/archive formats/base formats/folder formats/journal formats/secrets interposer/contract
  gcc_s system::unwind Threads::Threads ${CMAKE_DL_LIBS})
