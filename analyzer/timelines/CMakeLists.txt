mpiwhy_library(mpiwhy_timelines mpiwhy_otf2 mpiwhy_exchange mpiwhy_values TBB::tbb)
