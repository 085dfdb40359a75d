add_library(fccd_gui STATIC
  banner.cpp
  camera_images.cpp
  camera_pane.cpp
  command_form.cpp
  controls.cpp
  laue/pattern_panel.cpp
  laue/scan_window.cpp
  monitor.cpp
  open_window.cpp
  operation.cpp
  panels/acquire_panel.cpp
  panels/camera_panel.cpp
  panels/health_panel.cpp
  panels/log_panel.cpp
  panels/panels.cpp
  panels/plugins_panel.cpp
  panels/profile_panel.cpp
  panels/pulse_panel.cpp
  panels/regions_panel.cpp
  playback_bar.cpp
  pyramid/filter_panel.cpp
  pyramid/pyramid_window.cpp
  pyramid/slice.cpp
  pyramid/volume_panes.cpp
  pyramid/volume_view.cpp
  replay_dialog.cpp
  run_bar.cpp
  station_window.cpp
  widgets/colour_scale.cpp
  widgets/curve.cpp
  widgets/export.cpp
  widgets/image_pane.cpp
  widgets/image_view.cpp
  widgets/levels_bar.cpp
  widgets/look.cpp
  widgets/plot.cpp
  widgets/shape.cpp
  window.cpp
  xpcs/result_window.cpp
  xpcs/ring_editor.cpp
  xpcs/xpcs_panels.cpp
  xpcs/xpcs_views.cpp)
target_compile_definitions(fccd_gui PUBLIC QT_NO_KEYWORDS)
# So that the loops over pixels, which choose between floats, are vectorised.
set_source_files_properties(camera_images.cpp widgets/colour_scale.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_link_libraries(fccd_gui PUBLIC fccd_library PRIVATE Qt6::Widgets Qt6::Charts)

# Loaded only when a window is wanted, so that other commands do not wait for Qt.
add_library(fccd_viewer MODULE viewer.cpp)
target_link_libraries(fccd_viewer PRIVATE fccd_gui Qt6::Widgets)
target_link_options(fccd_viewer PRIVATE LINKER:--no-undefined)
