mpiwhy_library(formats/base formats/text system::csv)
