mpiwhy_unit_tests(excerpt_tests analyzer/model analyzer/report analyzer/report/pictures tests/analyzer/fixture)
