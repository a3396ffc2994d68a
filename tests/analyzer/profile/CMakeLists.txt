mpiwhy_unit_tests(profile_tests analyzer/rules analyzer/wording tests/analyzer/fixture)
