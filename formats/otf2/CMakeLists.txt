mpiwhy_library(formats/archive formats/base system::otf2 fmt::fmt)
