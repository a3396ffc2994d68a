mpiwhy_library(analyzer/excerpt analyzer/matching analyzer/model analyzer/phases analyzer/places analyzer/profile analyzer/replay analyzer/timelines formats/base)
