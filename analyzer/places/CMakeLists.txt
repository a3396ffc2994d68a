mpiwhy_library(analyzer/libraries analyzer/model formats/archive)
