mpiwhy_library(analyzer/matching analyzer/model analyzer/phases analyzer/places analyzer/profile analyzer/replay analyzer/timelines formats/base)
