mpiwhy_library(analyzer/advice analyzer/benchmarks analyzer/findings analyzer/matching analyzer/model analyzer/study
  analyzer/views formats/base formats/otf2 formats/text)
