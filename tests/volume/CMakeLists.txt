add_executable(fccd_volume_tests filters_test.cpp)
target_link_libraries(fccd_volume_tests PRIVATE fccd_volume hwy::hwy GTest::gtest_main)
gtest_discover_tests(fccd_volume_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
