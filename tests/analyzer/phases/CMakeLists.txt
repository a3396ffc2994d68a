mpiwhy_unit_tests(phases_tests analyzer/predict tests/analyzer/fixture)
