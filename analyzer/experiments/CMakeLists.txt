mpiwhy_library(analyzer/compare analyzer/findings analyzer/launch analyzer/model analyzer/views formats/archive formats/base formats/folder
  formats/journal formats/secrets formats/text Boost::headers)
