mpiwhy_library(analyzer/model analyzer/report/pictures analyzer/rules analyzer/views analyzer/wording TBB::tbb)
