mpiwhy_library(formats/folder formats/journal interposer/host interposer/sampling interposer/storage
  interposer/threads)
