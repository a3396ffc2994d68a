mpiwhy_library(formats/archive formats/otf2)
