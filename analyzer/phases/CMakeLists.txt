mpiwhy_library(analyzer/model analyzer/replay formats/base)
