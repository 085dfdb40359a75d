add_library(fccd_render STATIC
  brick.cpp
  camera.cpp
  canvas.cpp
  ray_caster.cpp
  renderer.cpp
  transfer.cpp)
# A ray must meet the same places in every brick, so the compiler may not choose how they are rounded.
# Its own vectorising would turn the loop that fetches voxels into something slower.
set_source_files_properties(ray_caster.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
target_compile_options(fccd_render PRIVATE -fno-trapping-math)
target_link_libraries(fccd_render PUBLIC fccd_io hwy::hwy)
