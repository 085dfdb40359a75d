import_library(lzf liblzf/lzf.h lzf)

add_library(fccd_xpcs STATIC
  analysis.cpp
  average.cpp
  fits.cpp
  frame_clock.cpp
  frame_source.cpp
  gram_kernel.cpp
  imm.cpp
  lzf_filter.cpp
  mask_shapes.cpp
  multi_tau.cpp
  options.cpp
  packed_frame.cpp
  photon_stage.cpp
  photons.cpp
  qmap.cpp
  qmap_file.cpp
  result.cpp
  result_file.cpp
  statics.cpp
  strip_kernel.cpp
  two_time.cpp)
target_link_libraries(fccd_xpcs PUBLIC fccd_fastccd PRIVATE lzf::lzf)
