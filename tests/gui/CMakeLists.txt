find_package(Qt6 REQUIRED COMPONENTS Test)

add_executable(fccd_gui_tests driver.cpp file_window_test.cpp laue_window_test.cpp live_window_test.cpp pyramid_window_test.cpp
  volume_window_test.cpp widgets_test.cpp xpcs_panels_test.cpp)
target_link_libraries(fccd_gui_tests PRIVATE fccd_gui Qt6::Widgets Qt6::Test GTest::gmock)
add_dependencies(fccd_gui_tests fccd)
gtest_discover_tests(fccd_gui_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
