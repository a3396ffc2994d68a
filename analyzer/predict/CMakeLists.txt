mpiwhy_library(analyzer/advice analyzer/benchmarks analyzer/matching analyzer/model analyzer/rules analyzer/study
  analyzer/views analyzer/wording formats/base formats/otf2 formats/text)
