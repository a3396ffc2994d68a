mpiwhy_unit_tests(report_tests analyzer/model analyzer/report analyzer/views analyzer/wording tests/analyzer/fixture)
