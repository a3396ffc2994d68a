mpiwhy_unit_tests(compare_tests analyzer/compare analyzer/model analyzer/rules analyzer/views formats/secrets tests/analyzer/fixture)
