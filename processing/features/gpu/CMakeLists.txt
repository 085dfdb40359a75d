# A module with the static runtime, loaded only for --device gpu or both. nvcc is called directly, which keeps
# its flags away from the other targets and from clang-tidy.
option(FCCD_CUDA "Build the CUDA back ends where there is an nvcc" ON)
find_program(FCCD_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT FCCD_CUDA OR NOT FCCD_NVCC OR FCCD_SANITIZE)
  return()
endif()

set(module ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfccd_cuda.so)
add_custom_command(OUTPUT ${module} DEPENDS cuda.cu DEPFILE cuda.d VERBATIM COMMAND_EXPAND_LISTS
  COMMAND ${FCCD_NVCC} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -O2 --expt-relaxed-constexpr -fmad=false
          -arch=compute_75 -code=compute_75,sm_90 $<$<BOOL:${FCCD_SURF}>:-DFCCD_SURF> -I${PROJECT_SOURCE_DIR}
          -shared -Xcompiler -fPIC,-fvisibility=hidden -MD -MF cuda.d -o ${module}
          ${CMAKE_CURRENT_SOURCE_DIR}/cuda.cu)
add_custom_target(fccd_cuda ALL DEPENDS ${module})

add_executable(fccd_gpu_check ${PROJECT_SOURCE_DIR}/tools/bench/gpu_check.cpp)
set_target_properties(fccd_gpu_check PROPERTIES CXX_STANDARD 20)
target_include_directories(fccd_gpu_check PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(fccd_gpu_check PRIVATE $<$<BOOL:${FCCD_SURF}>:FCCD_SURF>)
target_link_libraries(fccd_gpu_check PRIVATE ${module} Threads::Threads)
add_dependencies(fccd_gpu_check fccd_cuda)
