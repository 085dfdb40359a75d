# cmake --install build --prefix DIR
#
# fccd's own parts find each other by $ORIGIN, so the folder can be moved. Other libraries are looked for in the
# same prefix, and then where they were when it was built.
include(CMakePackageConfigHelpers)

# The build folder has the same layout, and so the same paths. Otherwise CMake would pad them with empty
# entries, which stand for the working folder.
set_target_properties(fccd PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(fccd_library PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../epics/lib/linux-x86_64;${EPICS_BASE}/lib/linux-x86_64")
set_target_properties(fccd_viewer PROPERTIES INSTALL_RPATH "$ORIGIN")
set_target_properties(fccd fccd_library fccd_viewer PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS fccd RUNTIME DESTINATION bin)
install(TARGETS fccd_library EXPORT fccd LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS fccd_viewer LIBRARY DESTINATION lib)
if(TARGET fccd_cuda)
  install(PROGRAMS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfccd_cuda.so DESTINATION lib OPTIONAL)
endif()

if(TARGET fccd_python)
  set_target_properties(fccd_python PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../../lib;$ORIGIN/../../..")
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python/fccd USE_SOURCE_PERMISSIONS
    DESTINATION lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages PATTERN __pycache__ EXCLUDE)
endif()
install(FILES epics/clients/fccd.bob epics/clients/fccd_ophyd.py DESTINATION share/fccd/epics)
install(DIRECTORY udev DESTINATION share/fccd)
install(DIRECTORY docs/ DESTINATION share/doc/fccd)
install(FILES packaging/completion.bash RENAME fccd DESTINATION share/bash-completion/completions)

# What a plug-in is built against, and where it is looked for.
install(FILES processing/plugin/plugin.h DESTINATION include/fccd)
install(DIRECTORY DESTINATION lib/fccd/plugins)
install(EXPORT fccd NAMESPACE fccd:: FILE fccdTargets.cmake DESTINATION lib/cmake/fccd)
write_basic_package_version_file(fccdConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/fccdConfig.cmake ${PROJECT_BINARY_DIR}/fccdConfigVersion.cmake DESTINATION lib/cmake/fccd)
