mpiwhy_library(analyzer/replay formats/archive formats/base)
