mpiwhy_library(analyzer/advice analyzer/compare analyzer/launch analyzer/model analyzer/rules analyzer/views
  analyzer/wording formats/base formats/folder formats/journal formats/secrets formats/text Boost::headers)
