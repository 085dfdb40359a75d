target_sources(fccd_commands PRIVATE commands.cpp)
