mpiwhy_library(formats/journal)
