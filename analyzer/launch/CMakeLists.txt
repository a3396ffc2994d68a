mpiwhy_library(analyzer/model formats/base formats/journal formats/secrets formats/text system::elf)
