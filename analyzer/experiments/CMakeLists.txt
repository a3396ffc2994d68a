mpiwhy_library(analyzer/compare analyzer/launch analyzer/launch/running analyzer/model analyzer/rules analyzer/views
  analyzer/wording formats/base formats/folder formats/journal formats/secrets formats/text Boost::headers)
