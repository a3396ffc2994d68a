mpiwhy_library(analyzer/advice analyzer/model formats/base formats/secrets)
