target_sources(fccd_core PRIVATE ../core/least_squares.cpp)
target_link_libraries(fccd_core PRIVATE Eigen3::Eigen)
target_sources(fccd_io PRIVATE ../io/folder_watch.cpp ../io/samples.cpp ../io/tiff_reader.cpp)
