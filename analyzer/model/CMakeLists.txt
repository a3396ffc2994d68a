mpiwhy_library(analyzer/libraries formats/archive formats/base fmt::fmt Boost::headers TBB::tbb)
