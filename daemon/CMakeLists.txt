add_library(fccd_daemon STATIC
  acquisition/camera_job.cpp
  acquisition/camera_source.cpp
  acquisition/ledger.cpp
  acquisition/run_sink.cpp
  acquisition/run_storage.cpp
  acquisition/take_capture.cpp
  acquisition/take_dark.cpp
  acquisition/take_run.cpp
  input/capture_reader.cpp
  input/capture_writer.cpp
  input/udp_decoder.cpp
  input/udp_receiver.cpp
  wire/assembler.cpp
  wire/endpoint.cpp
  wire/frame_builder.cpp
  wire/frame_numbering.cpp
  wire/packet.cpp)
target_link_libraries(fccd_daemon PUBLIC fccd_fastccd fccd_mpifccd PRIVATE asio::asio pcap::pcap)
