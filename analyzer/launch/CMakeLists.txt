mpiwhy_library(analyzer/model formats/base formats/folder formats/journal formats/secrets formats/text)
