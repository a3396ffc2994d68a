mpiwhy_unit_tests(replay_tests analyzer/compare analyzer/model analyzer/predict analyzer/replay analyzer/timelines
  tests/analyzer/fixture system::rapidcheck)
