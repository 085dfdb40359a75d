#include "processing/core/log.h"
#include "tools/commands/commands.h"
#include "tools/emulator/camera.h"

namespace fccd {

Summary run_emulate(const Invocation& call) {
    const Settings& settings = call.settings;
    const bool to_socket = !settings.text("to").empty();
    if (to_socket == !settings.text("out").empty()) {
        throw InputError{"emulate needs either --to IP:PORT or --out FILE.pcap"};
    }
    if (!to_socket && settings.count("frames") == 0) {
        throw InputError{"emulate --out needs --frames N, or it would fill the disk"};
    }
    const std::unique_ptr<PacketOutput> output =
        to_socket ? send_to(Endpoint::parse(settings.text("to"), "--to"))
                  : write_to(settings.text("out"), settings.flag("overwrite"));
    EmulatedCamera camera{settings};
    if (to_socket) {
        log::info("sending to {}", settings.text("to"));
    }
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t frames = camera.run(*output, call.stop);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (call.stop && !to_socket) {
        throw Error{"stopped on request; nothing was written"};
    }
    output->finish();

    Summary summary;
    summary.add("frames", frames);
    summary.add("packets", camera.packets_sent());
    summary.add("seconds", elapsed.count());
    summary.add("frames_per_second", static_cast<double>(frames) / elapsed.count());
    return summary;
}

}  // namespace fccd
