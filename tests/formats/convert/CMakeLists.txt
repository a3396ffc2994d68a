mpiwhy_unit_tests(convert_tests formats/convert/clocks formats/convert/definitions formats/convert/events formats/convert/inspection
  formats/folder formats/otf2 tests/formats/journal/builder)
