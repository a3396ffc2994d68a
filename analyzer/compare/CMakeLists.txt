mpiwhy_library(analyzer/model analyzer/benchmarks analyzer/findings analyzer/report/pictures analyzer/timelines
  analyzer/views formats/base formats/logs formats/secrets formats/tables formats/text)
