add_executable(fccd_laue_tests least_squares_test.cpp parts_test.cpp real_data_test.cpp)
target_compile_definitions(fccd_laue_tests PRIVATE FCCD_USUAL_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
target_link_libraries(fccd_laue_tests PRIVATE fccd_laue GTest::gtest_main GTest::gmock nlohmann_json::nlohmann_json)
gtest_discover_tests(fccd_laue_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
