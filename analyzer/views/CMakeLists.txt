find_path(mustache_INCLUDE_DIR kainjow/mustache.hpp)
mpiwhy_require(mustache_INCLUDE_DIR "Kainjow's Mustache" libkainjow-mustache-dev)

mpiwhy_library(analyzer/model Boost::headers nlohmann_json::nlohmann_json)
target_include_directories(analyzer_views SYSTEM PRIVATE ${mustache_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

# The page's files become strings in the program, so that it needs nothing beside it.
foreach(file page.mustache picture.mustache prose.mustache style.css script.js timeline/timeline.mustache
    timeline/timeline_style.css timeline/lanes.js timeline/words.js timeline/drawing.js timeline/view.js timeline/gestures.js)
  cmake_path(GET file STEM part)
  file(READ page/${file} ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
endforeach()
configure_file(page/page_files.hpp.in page_files.hpp @ONLY)
