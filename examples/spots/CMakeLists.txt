cmake_minimum_required(VERSION 3.21)
project(spots LANGUAGES CXX)

find_package(fccd REQUIRED)
fccd_add_plugin(spots spots.cpp)
