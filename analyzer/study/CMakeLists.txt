mpiwhy_library(analyzer/matching analyzer/model analyzer/phases analyzer/profile analyzer/timelines formats/base)
