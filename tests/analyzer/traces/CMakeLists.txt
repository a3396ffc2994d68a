mpiwhy_unit_tests(trace_tests analyzer/compare analyzer/model analyzer/predict analyzer/replay analyzer/report
  analyzer/rules analyzer/study analyzer/timelines analyzer/wording formats/secrets tests/synthetic
  system::rapidcheck)
