mpiwhy_library(formats/journal interposer/contract interposer/host interposer/sampling interposer/storage)
