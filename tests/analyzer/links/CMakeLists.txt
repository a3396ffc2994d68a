mpiwhy_unit_tests(links_tests tests/analyzer/fixture)
