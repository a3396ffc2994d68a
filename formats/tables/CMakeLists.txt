mpiwhy_library(mpiwhy_table_formats mpiwhy_text system::csv)
