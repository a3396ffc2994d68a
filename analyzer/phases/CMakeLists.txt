mpiwhy_library(analyzer/replay formats/base)
