mpiwhy_library(formats/base fmt::fmt Boost::headers)
