# The package is put together in build/python, from where it can be imported.
find_package(nanobind CONFIG REQUIRED HINTS ${Python_SITELIB}/nanobind/cmake)
set(package ${PROJECT_BINARY_DIR}/python/fccd)

nanobind_add_module(fccd_python NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS
  arrays.cpp
  commands.cpp
  images.cpp
  module.cpp
  results.cpp
  runs.cpp)
set_target_properties(fccd_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(fccd_python PRIVATE fccd_library)

file(GLOB sources CONFIGURE_DEPENDS fccd/*.py fccd/py.typed)
add_custom_command(OUTPUT ${package}/_commands.py ${package}/_core.pyi
  DEPENDS fccd_python fccd_library ${sources} generate.py VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${package}
  COMMAND ${CMAKE_COMMAND} -E env ${FCCD_PYTHON_ENVIRONMENT}
    ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${package})
add_custom_target(fccd_python_package ALL DEPENDS ${package}/_commands.py)
add_dependencies(fccd_python_package fccd)
