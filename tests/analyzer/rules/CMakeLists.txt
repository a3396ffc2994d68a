mpiwhy_unit_tests(rules_tests analyzer/advice analyzer/compare analyzer/model analyzer/report analyzer/rules analyzer/views
  analyzer/wording tests/analyzer/fixture)
