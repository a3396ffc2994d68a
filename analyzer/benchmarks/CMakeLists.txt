mpiwhy_library(analyzer/model analyzer/views formats/base formats/logs formats/text)
