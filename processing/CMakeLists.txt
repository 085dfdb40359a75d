add_library(fccd_core STATIC
  core/buffer.cpp
  core/colour_map.cpp
  core/graph_runner.cpp
  core/least_squares.cpp
  core/locations.cpp
  core/log.cpp
  core/measure.cpp
  core/module.cpp
  core/parallel.cpp
  core/parameter_table.cpp
  core/parameters_features.cpp
  core/parameters_laue.cpp
  core/parameters_mosaic.cpp
  core/parameters_render.cpp
  core/parameters_volume.cpp
  core/parameters_warp.cpp
  core/parameters_xpcs.cpp
  core/settings.cpp
  core/settings_file.cpp
  core/spill_file.cpp
  core/task_graph.cpp
  core/task_thread.cpp
  core/team.cpp
  core/text.cpp)
list(GET MPI_C_LIBRARIES 0 mpi_library)
set_source_files_properties(core/locations.cpp PROPERTIES COMPILE_DEFINITIONS
  "FCCD_MPI_LIBRARY=\"${mpi_library}\";FCCD_MPIEXEC=\"${FCCD_MPIEXEC}\";FCCD_EPICS_DBD=\"${EPICS_BASE}/dbd/softIocPVA.dbd\"")
target_include_directories(fccd_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fccd_core PUBLIC FCCD_VERSION="${PROJECT_VERSION}")
target_link_libraries(fccd_core PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS} Eigen3::Eigen tomlplusplus::tomlplusplus)

add_library(fccd_io STATIC
  io/archive_reader.cpp
  io/blosc_filter.cpp
  io/chunk_pipeline.cpp
  io/column.cpp
  io/fetch.cpp
  io/folder_watch.cpp
  io/hdf5.cpp
  io/output_file.cpp
  io/output_folder.cpp
  io/plain_png.cpp
  io/png_filters.cpp
  io/png_writer.cpp
  io/raster.cpp
  io/raster_jpeg.cpp
  io/raster_png.cpp
  io/samples.cpp
  io/store/codecs.cpp
  io/store/hdf5_source.cpp
  io/store/image_store.cpp
  io/store/layout.cpp
  io/store/pyramid_encoding.cpp
  io/store/pyramid_plan.cpp
  io/store/pyramid_writer.cpp
  io/store/sampling.cpp
  io/store/tiff_container.cpp
  io/store/tiff_series.cpp
  io/store/tiff_source.cpp
  io/store/volume_source.cpp
  io/store/voxels.cpp
  io/store/zarr_container.cpp
  io/store/zarr_source.cpp
  io/text_file.cpp
  io/tiff_reader.cpp
  io/tiff_writer.cpp
  io/xml.cpp)
set_source_files_properties(io/samples.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_link_libraries(fccd_io PUBLIC fccd_core HighFive::HighFive
  PRIVATE asio::asio blosc::blosc curl::curl deflate::deflate isal::isal nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF zstd::zstd
    archive::archive JPEG::JPEG)

add_library(fccd_fastccd STATIC
  fastccd/baseline_watch.cpp
  fastccd/calibration.cpp
  fastccd/counters.cpp
  fastccd/dark_file.cpp
  fastccd/dark_stage.cpp
  fastccd/frame.cpp
  fastccd/frame_values.cpp
  fastccd/geometry.cpp
  fastccd/image_statistics.cpp
  fastccd/kernels.cpp
  fastccd/pulse_heights.cpp
  fastccd/reduced_frame.cpp
  fastccd/reduction_stage.cpp
  fastccd/run_export.cpp
  fastccd/run_file.cpp
  fastccd/run_reader.cpp)
target_link_libraries(fccd_fastccd PUBLIC fccd_io hwy::hwy)
add_subdirectory(xpcs)
add_subdirectory(laue)
add_subdirectory(mosaic)
add_subdirectory(warp)
add_subdirectory(volume)
add_subdirectory(render)
add_subdirectory(features)
