# Built by tests/commands/test_plugins.py against the installed package, and not with fccd.
cmake_minimum_required(VERSION 3.21)
project(test_plugins LANGUAGES CXX)

add_subdirectory(../../../examples/spots spots)
find_package(fccd REQUIRED)
fccd_add_plugin(faulty faulty.cpp)
fccd_add_plugin(later later.cpp)
