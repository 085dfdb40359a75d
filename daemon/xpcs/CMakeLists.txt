target_sources(fccd_daemon PRIVATE channels.cpp live_correlator.cpp shared_analysis.cpp show.cpp)
target_link_libraries(fccd_daemon PUBLIC fccd_xpcs)
