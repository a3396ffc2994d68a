mpiwhy_library(analyzer/model analyzer/findings analyzer/report/pictures analyzer/views)
