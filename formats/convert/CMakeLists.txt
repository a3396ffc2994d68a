mpiwhy_library(formats/base formats/journal)
