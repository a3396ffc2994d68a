add_custom_target(unit_tests)
mpiwhy_add_subfolders()
