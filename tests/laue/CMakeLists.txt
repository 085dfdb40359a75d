add_executable(fccd_laue_tests least_squares_test.cpp)
target_link_libraries(fccd_laue_tests PRIVATE fccd_io GTest::gtest_main GTest::gmock)
gtest_discover_tests(fccd_laue_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
