mpiwhy_find_library(elf gelf.h elf)
mpiwhy_require(elf_FOUND "elfutils' libelf" libelf-dev)
mpiwhy_library(mpiwhy_launch mpiwhy_journal fmt::fmt system::elf)
