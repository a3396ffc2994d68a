mpiwhy_library(formats/base formats/journal system::elf)
