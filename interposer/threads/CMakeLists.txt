mpiwhy_library(formats/archive formats/journal interposer/contract interposer/host interposer/sampling interposer/storage)
