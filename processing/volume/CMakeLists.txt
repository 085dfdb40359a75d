add_library(fccd_volume STATIC
  alignment.cpp
  block_output.cpp
  block_plan.cpp
  blur.cpp
  chain_graph.cpp
  convolution.cpp
  deconvolution.cpp
  filtering.cpp
  fusion.cpp
  kernels.cpp
  linear_filters.cpp
  rank_filters.cpp
  recipe.cpp
  slab_match.cpp
  stencil.cpp
  tile_volumes.cpp)
# A loop's vector part and its remainder must round alike, or the blocks would show.
target_compile_options(fccd_volume PRIVATE -ffp-contract=off -fopenmp-simd -fno-trapping-math -fno-math-errno)
target_link_libraries(fccd_volume PUBLIC fccd_mosaic PRIVATE hwy::hwy)
