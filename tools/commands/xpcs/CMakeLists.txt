target_sources(fccd PRIVATE
  average.cpp
  commands.cpp
  correlate.cpp
  photons.cpp
  qmap.cpp
  result_summary.cpp)
