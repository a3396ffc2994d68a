mpiwhy_library(analyzer/matching analyzer/model analyzer/replay analyzer/timelines formats/base formats/secrets)
