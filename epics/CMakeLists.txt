generate_epics_registrar(${CMAKE_CURRENT_BINARY_DIR}/registrar.cpp register_soft_ioc)

add_library(fccd_epics STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/registrar.cpp
  ioc.cpp
  network.cpp
  nt_image.cpp
  outside_pvs.cpp
  record_link.cpp
  records.cpp
  remote_station.cpp)
target_link_libraries(fccd_epics PUBLIC fccd_daemon PRIVATE epics::epics)
