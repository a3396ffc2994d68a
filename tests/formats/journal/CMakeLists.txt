mpiwhy_unit_tests(journal_tests mpiwhy_journal system::rapidcheck)
