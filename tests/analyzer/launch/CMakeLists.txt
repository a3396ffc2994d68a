mpiwhy_unit_tests(launch_tests analyzer/launch analyzer/launch/running analyzer/model formats/base formats/text)
