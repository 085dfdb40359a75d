add_library(fccd_mpifccd STATIC
  graph_job.cpp
  link.cpp
  mailbox.cpp
  mpifccd.cpp
  stage_runner.cpp
  stream.cpp)
target_link_libraries(fccd_mpifccd PUBLIC fccd_core PRIVATE $<COMPILE_ONLY:MPI::MPI_C>)
target_compile_definitions(fccd_mpifccd PRIVATE MPICH_SKIP_MPICXX)
