mpiwhy_library(analyzer/links analyzer/model analyzer/timelines formats/base)
