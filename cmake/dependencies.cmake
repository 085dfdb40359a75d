find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 1.14 REQUIRED COMPONENTS C)
find_package(HighFive 3 REQUIRED)
find_package(hwy REQUIRED)
find_package(TIFF REQUIRED)
find_package(PNG REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)

# For libraries that ship no CMake package.
function(import_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(${name}::${name} INTERFACE IMPORTED)
  target_include_directories(${name}::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(ARGN)
    find_library(${name}_LIBRARY ${ARGN} REQUIRED)
    target_link_libraries(${name}::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

import_library(asio boost/asio.hpp)
import_library(blosc blosc.h blosc)
import_library(pcap pcap/pcap.h pcap)

# MPICH's default launcher listens on every interface. This one talks to its ranks through pipes.
find_program(FCCD_MPIEXEC NAMES mpiexec.gforker mpiexec REQUIRED)
