mpiwhy_library(analyzer/model formats/archive formats/base formats/otf2 formats/secrets TBB::tbb)
