target_sources(fccd_commands PRIVATE commands.cpp)
target_link_libraries(fccd_commands PRIVATE fccd_render)
