add_subdirectory(builder)
mpiwhy_unit_tests(journal_tests formats/base formats/journal tests/formats/journal/builder system::rapidcheck)
