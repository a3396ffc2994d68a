mpiwhy_unit_tests(secrets_tests formats/secrets system::rapidcheck)
