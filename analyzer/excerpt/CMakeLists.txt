mpiwhy_library(analyzer/matching analyzer/model analyzer/timelines)
