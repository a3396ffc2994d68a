mpiwhy_library(analyzer/advice analyzer/model formats/archive formats/base formats/secrets)
