if(NOT TARGET fccd::fccd)
  include(${CMAKE_CURRENT_LIST_DIR}/fccdTargets.cmake)
  target_compile_features(fccd::fccd INTERFACE cxx_std_20)
endif()

# fccd_add_plugin(NAME SOURCE...) builds NAME.so, and installs it where an fccd of the same prefix looks.
function(fccd_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden CXX_SCAN_FOR_MODULES OFF)
  target_link_libraries(${name} PRIVATE fccd::fccd)
  install(TARGETS ${name} LIBRARY DESTINATION lib/fccd/plugins)
endfunction()
