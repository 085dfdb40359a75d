cmake_minimum_required(VERSION 3.25)
project(fccd VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(FCCD_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
if(FCCD_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${FCCD_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${FCCD_SANITIZE})
endif()
add_compile_options(-Wall -Wextra -Wshadow)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

include(cmake/dependencies.cmake)

add_subdirectory(processing)
add_subdirectory(mpifccd)
add_subdirectory(daemon)
add_subdirectory(epics)
add_subdirectory(tools)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
