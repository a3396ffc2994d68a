mpiwhy_unit_tests(views_tests analyzer/model analyzer/views)
