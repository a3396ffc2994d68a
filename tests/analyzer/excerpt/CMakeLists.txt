mpiwhy_unit_tests(excerpt_tests analyzer/model analyzer/report analyzer/report/pictures analyzer/views
  tests/analyzer/fixture)
