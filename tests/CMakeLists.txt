mpiwhy_add_subfolders()
