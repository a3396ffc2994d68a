mpiwhy_library(formats/archive formats/base formats/convert formats/convert/clocks formats/convert/inspection formats/convert/symbols
  formats/folder formats/journal system::otf2)
