add_executable(fccd_xpcs_tests
  fits_test.cpp
  kernels_test.cpp
  live_correlator_test.cpp)
target_link_libraries(fccd_xpcs_tests PRIVATE fccd_daemon GTest::gtest_main GTest::gmock)
gtest_discover_tests(fccd_xpcs_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
