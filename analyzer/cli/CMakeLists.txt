mpiwhy_library(mpiwhy_cli mpiwhy_views Boost::program_options Threads::Threads)
