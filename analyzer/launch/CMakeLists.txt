mpiwhy_library(analyzer/model formats/base formats/folder formats/journal formats/text system::elf)
