mpiwhy_library(analyzer/model analyzer/launch analyzer/replay)
