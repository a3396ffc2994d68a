mpiwhy_library(analyzer/views formats/otf2)
