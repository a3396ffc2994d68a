mpiwhy_library(mpiwhy_base)
