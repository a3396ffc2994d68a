mpiwhy_library(analyzer/model analyzer/rules analyzer/views analyzer/wording)
