target_sources(fccd PRIVATE commands.cpp engine_team.cpp)
target_link_libraries(fccd PRIVATE fccd_mosaic)
