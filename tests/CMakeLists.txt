find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(fccd_tests
  daemon/assembler_test.cpp
  daemon/camera_control_test.cpp
  daemon/data_root_test.cpp
  daemon/frame_numbering_test.cpp
  daemon/run_sink_test.cpp
  processing/chunk_pipeline_test.cpp
  processing/dark_stage_test.cpp
  processing/image_store_test.cpp
  processing/measure_test.cpp
  processing/reduction_stage_test.cpp
  processing/run_file_test.cpp
  processing/settings_test.cpp)
target_link_libraries(fccd_tests PRIVATE fccd_emulator GTest::gtest_main GTest::gmock)
gtest_discover_tests(fccd_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

# The same tests on each number of ranks.
foreach(part engine graph)
  add_executable(fccd_${part}_tests mpifccd/${part}_test.cpp)
  target_link_libraries(fccd_${part}_tests PRIVATE fccd_mpifccd GTest::gmock_main)
  add_test(NAME Engine.${part}.Alone COMMAND fccd_${part}_tests)
  foreach(ranks 2 3 4)
    add_test(NAME Engine.${part}.On${ranks}Ranks COMMAND ${FCCD_MPIEXEC} -n ${ranks} $<TARGET_FILE:fccd_${part}_tests>)
    set_tests_properties(Engine.${part}.On${ranks}Ranks PROPERTIES ENVIRONMENT UCX_TLS=self,sm TIMEOUT 120)
  endforeach()
endforeach()

# The commands as users run them, checked with NumPy, h5py and fabio.
file(GLOB command_tests CONFIGURE_DEPENDS commands/test_*.py)
foreach(file ${command_tests})
  cmake_path(GET file STEM name)
  add_test(NAME Commands.${name} COMMAND Python::Interpreter -m pytest ${file})
  set_tests_properties(Commands.${name} PROPERTIES ENVIRONMENT "FCCD=$<TARGET_FILE:fccd>;EPICS_BASE=${EPICS_BASE}"
    TIMEOUT 900)
endforeach()
set_property(TEST Commands.test_python APPEND PROPERTY ENVIRONMENT ${FCCD_PYTHON_ENVIRONMENT})
add_subdirectory(gui)
add_subdirectory(xpcs)
add_subdirectory(laue)
add_subdirectory(mosaic)
add_subdirectory(warp)
add_subdirectory(volume)
add_subdirectory(render)
add_subdirectory(features)
add_subdirectory(fuzz)
