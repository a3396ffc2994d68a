mpiwhy_library(formats/journal interposer/contract interposer/sampling interposer/storage)
