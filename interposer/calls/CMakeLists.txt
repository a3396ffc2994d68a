mpiwhy_library(formats/journal interposer/lifecycle interposer/threads)
