mpiwhy_library(mpiwhy_cli mpiwhy_views mpiwhy_text Boost::program_options Threads::Threads)
