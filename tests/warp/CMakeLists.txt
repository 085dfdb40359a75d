add_executable(fccd_warp_tests parts_test.cpp)
target_link_libraries(fccd_warp_tests PRIVATE fccd_warp GTest::gtest_main GTest::gmock)
gtest_discover_tests(fccd_warp_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
