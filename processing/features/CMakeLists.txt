option(FCCD_SURF "Build SURF, which OpenCV treats as patented" ON)

add_library(fccd_features STATIC
  batch_source.cpp
  batch_stage.cpp
  canvas.cpp
  contact_sheet.cpp
  extractor.cpp
  feature_file.cpp
  feature_sink.cpp
  gpu/open_cuda.cpp
  image_finder.cpp
  image_loader.cpp
  lbp/kernels.cpp
  lbp/plugin.cpp
  likeness.cpp
  registry.cpp)
# Without fused multiply-add, every CPU and the GPU make the same numbers.
target_compile_options(fccd_features PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_link_libraries(fccd_features PUBLIC fccd_fastccd)
if(FCCD_SURF)
  target_sources(fccd_features PRIVATE surf/kernels.cpp surf/plugin.cpp)
  target_compile_definitions(fccd_features PRIVATE FCCD_SURF)
endif()
add_subdirectory(gpu)
