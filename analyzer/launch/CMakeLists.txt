mpiwhy_library(mpiwhy_launch mpiwhy_journal fmt::fmt)
