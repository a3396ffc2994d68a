# Headers only: libmpiwhy.so must need nothing but libc.
add_library(interposer_contract INTERFACE)
