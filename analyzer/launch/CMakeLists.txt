mpiwhy_find_library(elf gelf.h elf)
mpiwhy_require(elf_FOUND "elfutils' libelf" libelf-dev)
mpiwhy_library(analyzer/model formats/base formats/journal system::elf)
