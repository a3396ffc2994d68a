mpiwhy_library(mpiwhy_text mpiwhy_base fmt::fmt)
