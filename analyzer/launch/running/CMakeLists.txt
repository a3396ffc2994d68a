mpiwhy_library(analyzer/launch analyzer/model formats/base formats/folder formats/journal formats/text)
