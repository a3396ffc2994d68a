mpiwhy_unit_tests(replay_tests analyzer/compare analyzer/model analyzer/predict analyzer/replay analyzer/report
  analyzer/timelines analyzer/views  tests/analyzer/fixture system::rapidcheck)
