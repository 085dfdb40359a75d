target_sources(fccd PRIVATE commands.cpp)
