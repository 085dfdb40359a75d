target_sources(fccd_commands PRIVATE commands.cpp compare.cpp extract.cpp plugin_flags.cpp)
target_link_libraries(fccd_commands PRIVATE fccd_features tomlplusplus::tomlplusplus)

add_executable(fccd_engine_bench EXCLUDE_FROM_ALL ../../bench/engine.cpp)
target_link_libraries(fccd_engine_bench PRIVATE fccd_mpifccd)
