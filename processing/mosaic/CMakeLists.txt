add_library(fccd_mosaic STATIC
  blend.cpp
  correlation.cpp
  illumination.cpp
  match_features.cpp
  match_overlap.cpp
  memory_plan.cpp
  mosaic_writer.cpp
  name_pattern.cpp
  named_grid.cpp
  pixels.cpp
  placement.cpp
  registration.cpp
  report.cpp
  spectrum.cpp
  stage_model.cpp
  stitcher.cpp
  tile_cache.cpp
  tile_files.cpp
  tile_finder.cpp
  tile_list.cpp
  tile_map.cpp)
target_compile_options(fccd_mosaic PRIVATE -fopenmp-simd -fno-trapping-math -fno-math-errno)
target_link_libraries(fccd_mosaic PUBLIC fccd_io
  PRIVATE Eigen3::Eigen fftw::fftw nlohmann_json::nlohmann_json TIFF::TIFF)
