add_library(fccd_mosaic STATIC
  tile_map.cpp)
target_link_libraries(fccd_mosaic PUBLIC fccd_io PRIVATE nlohmann_json::nlohmann_json)
