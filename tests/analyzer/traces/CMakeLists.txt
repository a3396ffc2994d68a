mpiwhy_unit_tests(trace_tests analyzer/compare analyzer/findings analyzer/model analyzer/predict analyzer/replay
  analyzer/report analyzer/study analyzer/timelines formats/secrets tests/synthetic system::rapidcheck)
