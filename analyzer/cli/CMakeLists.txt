mpiwhy_library(analyzer/model analyzer/report analyzer/study analyzer/timelines analyzer/views formats/base
  formats/convert/definitions formats/convert/events formats/folder formats/otf2 formats/text Boost::program_options
  TBB::tbb)
