target_sources(fccd_commands PRIVATE commands.cpp index.cpp one_pattern.cpp progress_pvs.cpp simulate.cpp)
target_sources(fccd_emulator PRIVATE ../../emulator/laue_scene.cpp)
target_link_libraries(fccd_emulator PUBLIC fccd_laue)
