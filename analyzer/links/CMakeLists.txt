mpiwhy_library(analyzer/model formats/base formats/otf2 TBB::tbb)
