mpiwhy_library(analyzer/advice analyzer/model analyzer/wording formats/secrets)
