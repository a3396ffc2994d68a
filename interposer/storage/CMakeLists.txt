mpiwhy_library(formats/folder formats/journal interposer/host)
