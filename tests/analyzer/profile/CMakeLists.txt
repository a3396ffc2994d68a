mpiwhy_unit_tests(profile_tests analyzer/wording tests/analyzer/fixture)
