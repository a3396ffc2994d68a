# libgcc_s comes first so that it, not libunwind, supplies the _Unwind_* functions.
mpiwhy_library(mpiwhy_recording mpiwhy_journal gcc_s system::unwind Threads::Threads ${CMAKE_DL_LIBS})
