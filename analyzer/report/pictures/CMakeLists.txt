mpiwhy_library(analyzer/model analyzer/views analyzer/wording)
