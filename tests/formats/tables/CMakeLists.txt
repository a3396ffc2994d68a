mpiwhy_unit_tests(table_format_tests formats/tables system::rapidcheck)
