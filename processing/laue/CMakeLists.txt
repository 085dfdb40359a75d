find_package(gemmi REQUIRED)

add_library(fccd_laue STATIC
  algebra.cpp
  background.cpp
  calibrate.cpp
  cif_file.cpp
  detector.cpp
  detector_image.cpp
  exports.cpp
  geometry_file.cpp
  grain_map.cpp
  hdf5_file.cpp
  indexer.cpp
  kernels.cpp
  maps.cpp
  matching.cpp
  orientation.cpp
  orientation_search.cpp
  pattern.cpp
  pattern_stage.cpp
  peak_file.cpp
  peak_fit.cpp
  peak_search.cpp
  phase.cpp
  refinement.cpp
  reflections.cpp
  result_file.cpp
  result_reader.cpp
  result_tables.cpp
  result_writer.cpp
  scan_layout.cpp
  scan_sink.cpp
  scan_source.cpp
  simulator.cpp
  spe_file.cpp
  strain.cpp)
target_link_libraries(fccd_laue PUBLIC fccd_fastccd gemmi::headers PRIVATE gemmi::gemmi_cpp)
