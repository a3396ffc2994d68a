mpiwhy_unit_tests(launch_tests analyzer/launch)
