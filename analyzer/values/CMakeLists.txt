mpiwhy_library(mpiwhy_values mpiwhy_base fmt::fmt)
