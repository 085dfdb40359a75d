add_library(fccd_parsers STATIC parsers.cpp)
target_link_libraries(fccd_parsers PUBLIC fccd_daemon fccd_laue fccd_mosaic fccd_warp)

add_executable(fccd_fuzz_tests findings_test.cpp)
target_compile_definitions(fccd_fuzz_tests PRIVATE FCCD_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")
target_link_libraries(fccd_fuzz_tests PRIVATE fccd_parsers GTest::gtest_main)
gtest_discover_tests(fccd_fuzz_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 60)

# It links only with the preset "fuzz".
add_executable(fccd_fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fccd_fuzzer PRIVATE fccd_parsers)
target_link_options(fccd_fuzzer PRIVATE -fsanitize=fuzzer)
