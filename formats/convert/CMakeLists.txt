mpiwhy_library(mpiwhy_convert mpiwhy_journal system::otf2 system::dw Threads::Threads)
target_compile_definitions(mpiwhy_convert PRIVATE MPIWHY_VERSION="${PROJECT_VERSION}")
