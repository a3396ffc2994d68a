mpiwhy_library(formats/archive formats/base formats/otf2)
