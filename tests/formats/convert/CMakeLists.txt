mpiwhy_unit_tests(convert_tests formats/convert formats/folder formats/otf2 tests/formats/journal/builder)
