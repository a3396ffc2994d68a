mpiwhy_unit_tests(predict_tests analyzer/predict tests/analyzer/fixture)
