mpiwhy_library(mpiwhy_otf2 mpiwhy_base system::otf2 fmt::fmt)
