mpiwhy_library(formats/convert formats/journal)
