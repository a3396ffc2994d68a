mpiwhy_unit_tests(phases_tests tests/analyzer/fixture)
