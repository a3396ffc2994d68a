mpiwhy_unit_tests(rules_tests analyzer/advice analyzer/compare analyzer/model analyzer/rules analyzer/wording tests/analyzer/fixture)
