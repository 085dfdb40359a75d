add_library(fccd_warp STATIC
  budget.cpp
  job.cpp
  kernels.cpp
  landmarks.cpp
  logging_scheduler.cpp
  mapping.cpp
  mesh.cpp
  on_demand_scheduler.cpp
  route.cpp
  salesman_scheduler.cpp
  sweep.cpp)
# Without fused multiply-add, every CPU makes the same pixels.
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(fccd_warp PUBLIC fccd_io hwy::hwy PRIVATE Eigen3::Eigen)
