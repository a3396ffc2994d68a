mpiwhy_library(analyzer/model)
