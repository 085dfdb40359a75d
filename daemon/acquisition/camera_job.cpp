#include "daemon/acquisition/camera_job.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/input/capture_reader.h"
#include "daemon/input/udp_receiver.h"

namespace fccd {
namespace {

/// The assembler's two open frames, and two more so that it can run ahead of the ranks.
constexpr std::size_t spare_slots = 4;

}  // namespace

std::size_t live_ring_slots(const Settings& settings, std::size_t item_bytes) {
    const std::uint64_t ring_bytes = settings.count("ring_mib") * mebibyte;
    const auto memory_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    if (ring_bytes > memory_bytes / 4 * 3) {
        throw InputError{"--ring-mib {} is too much for this host's {} MiB of memory. Ask for at most {}",
                         ring_bytes / mebibyte, memory_bytes / mebibyte, memory_bytes / 4 * 3 / mebibyte};
    }
    return std::max(spare_slots, ring_bytes / Buffer::capacity_for(item_bytes));
}

Outcome Outcome::from(const Ledger& ledger) {
    const SourceReport source = ledger.source();
    return {.counters = ledger.counters(),
            .ending = source.ending,
            .reason = source.reason.data(),
            .elapsed = ledger.elapsed()};
}

CameraJob::CameraJob(MPIFCCD& engine, const Request& request, const Geometry& geometry) : engine_{engine} {
    const Settings& settings = request.settings;
    const FrameFormat format{geometry, settings.integer("extra_bytes")};
    job_.depth = std::clamp<std::size_t>(4 * mebibyte / format.item_bytes(), 2, 32);
    job_.deadline = std::chrono::duration<double>{settings.real("rank_timeout")};
    job_.stop = &request.stop;
    if (!request.capture) {
        // Where allowed, so that other work on this host cannot starve the threads that this one will start.
        ::setpriority(PRIO_PROCESS, 0, -10);
    }

    engine.together([&] {
        if (!engine.runs_source()) {
            return;
        }
        AssemblerOptions options{.frames = settings.count("frames"),
                                 .skip_frames = settings.count("skip_frames")};
        if (request.capture) {
            job_.slots = &ring_.emplace(job_.depth * static_cast<std::size_t>(engine.ranks()) + spare_slots);
            job_.source = &source_.emplace(std::make_unique<CaptureReader>(*request.capture), format, options,
                                           SilenceRule{});
            return;
        }
        const auto network = ReceiverOptions::from(settings);
        auto receiver = std::make_unique<UdpReceiver>(network);
        options.wait_for_slots = false;
        options.camera_address =
            network.camera.transform([](const Endpoint& camera) { return camera.address; });
        const SilenceRule silence{settings.text("trigger") == "internal",
                                  std::chrono::duration<double>{
                                      std::max(settings.real("timeout"), 2.5 * settings.real("exposure"))}};
        job_.slots = &ring_.emplace(live_ring_slots(settings, format.item_bytes()));
        job_.slots->preallocate(format.item_bytes());
        job_.source = &source_.emplace(std::move(receiver), format, options, silence);
    });
}

void CameraJob::stream(std::shared_ptr<Stage> stage, Sink* sink) {
    job_.stage = std::move(stage);
    job_.sink = sink;
    engine_.stream(job_);
}

}  // namespace fccd
