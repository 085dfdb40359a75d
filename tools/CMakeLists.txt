add_library(fccd_emulator STATIC
  emulator/camera.cpp
  emulator/cin_model.cpp
  emulator/cin_server.cpp
  emulator/faults.cpp
  emulator/packet_output.cpp
  emulator/scenes.cpp
  emulator/sensor.cpp
  emulator/speckle.cpp)
target_link_libraries(fccd_emulator PUBLIC fccd_daemon PRIVATE asio::asio)

add_executable(fccd
  command_line.cpp
  commands/acquire.cpp
  commands/camera.cpp
  commands/commands.cpp
  commands/doctor.cpp
  commands/emulate.cpp
  commands/export.cpp
  commands/info.cpp
  commands/reference.cpp
  commands/repair.cpp
  commands/serve.cpp
  commands/view.cpp
  main.cpp
  summary.cpp
  supervisor.cpp)
target_compile_definitions(fccd PRIVATE FCCD_MPIEXEC="${FCCD_MPIEXEC}")
target_link_libraries(fccd PRIVATE fccd_emulator fccd_epics fccd_gui CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fccd_bench EXCLUDE_FROM_ALL bench/kernels.cpp bench/paper_method.cpp)
set_source_files_properties(bench/paper_method.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
target_link_libraries(fccd_bench PRIVATE fccd_emulator)
add_executable(fccd_viewer_bench EXCLUDE_FROM_ALL bench/viewer.cpp)
target_link_libraries(fccd_viewer_bench PRIVATE fccd_gui Qt6::Widgets)

add_subdirectory(commands/xpcs)
add_subdirectory(commands/laue)
add_subdirectory(commands/mosaic)
add_subdirectory(commands/warp)
