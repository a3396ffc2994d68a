mpiwhy_unit_tests(compare_tests analyzer/compare analyzer/model analyzer/rules formats/secrets tests/analyzer/fixture)
