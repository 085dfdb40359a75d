target_sources(fccd_daemon PRIVATE channels.cpp)
