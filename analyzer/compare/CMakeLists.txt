mpiwhy_library(analyzer/advice analyzer/benchmarks analyzer/model analyzer/report/pictures analyzer/rules
  analyzer/timelines analyzer/views analyzer/wording formats/base formats/logs formats/secrets formats/tables
  formats/text)
