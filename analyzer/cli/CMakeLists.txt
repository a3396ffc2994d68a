mpiwhy_library(analyzer/model analyzer/replay analyzer/report analyzer/timelines analyzer/views formats/base
  formats/convert formats/folder formats/otf2 formats/text Boost::program_options TBB::tbb)
