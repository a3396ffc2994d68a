mpiwhy_library(formats/archive formats/base formats/journal Threads::Threads)
# Apart, so that the recorder links only what a rank does.
set_source_files_properties(listing.cpp ownership.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
