add_library(fccd_emulator STATIC
  emulator/camera.cpp
  emulator/cin_model.cpp
  emulator/cin_server.cpp
  emulator/faults.cpp
  emulator/laue_scene.cpp
  emulator/packet_output.cpp
  emulator/scenes.cpp
  emulator/sensor.cpp
  emulator/speckle.cpp)
target_link_libraries(fccd_emulator PUBLIC fccd_daemon fccd_laue PRIVATE asio::asio)

add_library(fccd_commands STATIC
  command_line.cpp
  commands/acquire.cpp
  commands/camera.cpp
  commands/commands.cpp
  commands/doctor.cpp
  commands/emulate.cpp
  commands/engine_team.cpp
  commands/export.cpp
  commands/info.cpp
  commands/reference.cpp
  commands/repair.cpp
  commands/serve.cpp
  commands/view.cpp
  program.cpp
  supervisor.cpp
  viewer_module.cpp)
target_link_libraries(fccd_commands PRIVATE fccd_emulator fccd_epics CLI11::CLI11 nlohmann_json::nlohmann_json)
foreach(subject xpcs laue mosaic warp volume render features)
  add_subdirectory(commands/${subject})
endforeach()

# All but the viewer is one library, which the command, the viewer, plug-ins and Python share.
add_library(fccd_library SHARED)
set_target_properties(fccd_library PROPERTIES OUTPUT_NAME fccd EXPORT_NAME fccd LINKER_LANGUAGE CXX)
foreach(part core io fastccd xpcs laue mosaic warp volume render features mpifccd daemon emulator epics commands)
  if(TARGET fccd_${part})
    target_link_libraries(fccd_library PRIVATE fccd_${part} INTERFACE $<BUILD_LOCAL_INTERFACE:$<COMPILE_ONLY:fccd_${part}>>)
    set_property(TARGET fccd_library PROPERTY LINK_LIBRARY_OVERRIDE_fccd_${part} WHOLE_ARCHIVE)
  endif()
endforeach()
target_sources(fccd_library PRIVATE summary.cpp)
target_link_libraries(fccd_library PRIVATE nlohmann_json::nlohmann_json)
target_link_options(fccd_library PRIVATE LINKER:-Bsymbolic-functions LINKER:--no-undefined
  INTERFACE LINKER:--allow-shlib-undefined)  # conda's linker does not follow the library's run path

add_executable(fccd main.cpp)
target_link_libraries(fccd PRIVATE fccd_library)

add_subdirectory(python)

add_executable(fccd_bench EXCLUDE_FROM_ALL bench/kernels.cpp bench/paper_method.cpp)
set_source_files_properties(bench/paper_method.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
target_link_libraries(fccd_bench PRIVATE fccd_emulator)
foreach(name viewer volume_viewer)
  add_executable(fccd_${name}_bench EXCLUDE_FROM_ALL bench/${name}.cpp)
  target_link_libraries(fccd_${name}_bench PRIVATE fccd_gui Qt6::Widgets)
endforeach()
