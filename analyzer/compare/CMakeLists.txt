mpiwhy_library(analyzer/model analyzer/benchmarks analyzer/findings analyzer/report/pictures analyzer/views
  formats/base formats/logs formats/secrets formats/tables)
