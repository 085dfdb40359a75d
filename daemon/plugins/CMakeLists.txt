target_sources(fccd_daemon PRIVATE channels.cpp live_plugins.cpp plugin_run.cpp)
target_link_libraries(fccd_daemon PUBLIC fccd_features)
