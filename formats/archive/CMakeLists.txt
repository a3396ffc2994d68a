mpiwhy_library()
