mpiwhy_library(formats/base fmt::fmt system::unistring)
