# It links only with the preset "fuzz".
add_executable(fccd_fuzzer EXCLUDE_FROM_ALL fuzzer.cpp parsers.cpp)
target_link_libraries(fccd_fuzzer PRIVATE fccd_daemon fccd_laue fccd_mosaic fccd_warp deflate::deflate)
target_link_options(fccd_fuzzer PRIVATE -fsanitize=fuzzer)
