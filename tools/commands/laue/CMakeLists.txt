target_sources(fccd_commands PRIVATE commands.cpp index.cpp one_pattern.cpp progress_pvs.cpp simulate.cpp)
