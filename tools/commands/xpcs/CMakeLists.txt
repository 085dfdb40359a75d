target_sources(fccd_commands PRIVATE
  average.cpp
  commands.cpp
  correlate.cpp
  photons.cpp
  qmap.cpp
  result_summary.cpp)

add_executable(fccd_xpcs_bench EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tools/bench/xpcs_photons.cpp)
target_link_libraries(fccd_xpcs_bench PRIVATE fccd_xpcs)
