mpiwhy_library(formats/archive formats/base)
