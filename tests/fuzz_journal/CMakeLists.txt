# A libFuzzer target, which ./run builds with Clang. Other builds only compile it, so that it cannot rot.
if(MPIWHY_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz_journal journal.cpp)
  target_link_options(fuzz_journal PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_journal OBJECT journal.cpp)
  target_compile_options(fuzz_journal PRIVATE -O0)
endif()
target_link_libraries(fuzz_journal PRIVATE formats_convert_definitions)

add_executable(journal_words words.cpp)
target_link_libraries(journal_words PRIVATE formats_journal)
set_target_properties(journal_words PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
