mpiwhy_library(analyzer/advice analyzer/launch analyzer/model analyzer/rules formats/archive)
