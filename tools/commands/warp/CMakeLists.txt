target_sources(fccd PRIVATE commands.cpp)
target_link_libraries(fccd PRIVATE fccd_warp)
