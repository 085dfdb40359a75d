#include <thread>

#include "processing/core/log.h"
#include "processing/core/stopwatch.h"
#include "tools/commands/commands.h"
#include "tools/emulator/camera.h"
#include "tools/emulator/cin_server.h"

namespace fccd {

namespace {

Summary answer_control(const Invocation& call) {
    const CinServer server{call.settings, Endpoint::parse(call.settings.text("control"), "--control")};
    log::info("listening on {} for registers; the stream opens at {}", server.control_address().text(),
              server.data_address().text());
    while (!call.stop) {
        std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
    Summary summary;
    summary.add("register_changes", server.register_changes());
    summary.add("violations", server.violations());
    return summary;
}

}  // namespace

Summary run_emulate(const Invocation& call) {
    const Settings& settings = call.settings;
    if (!settings.text("control").empty()) {
        return answer_control(call);
    }
    const bool to_socket = !settings.text("to").empty();
    if (to_socket == !settings.text("out").empty()) {
        throw InputError{"emulate needs either --to IP:PORT, --out FILE.pcap or --control IP:PORT"};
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
    const Stopwatch watch;
    const std::uint64_t frames =
        camera.run({settings.count("frames"), std::chrono::duration<double>{1 / settings.real("fps")}},
                   *output, call.stop);
    const double seconds = watch.seconds();
    if (call.stop && !to_socket) {
        throw Error{"stopped on request; nothing was written"};
    }
    output->finish();

    Summary summary;
    summary.add("frames", frames);
    summary.add("packets", camera.packets_sent());
    summary.add("seconds", seconds);
    summary.add("frames_per_second", static_cast<double>(frames) / seconds);
    return summary;
}

}  // namespace fccd
