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

FramePlan plan_frames(const Settings& settings) {
    FramePlan plan{
        FrameFormat{Geometry::parse(settings.required("geometry")), settings.integer("extra_bytes")},
        {.frames = settings.count("frames"), .skip_frames = settings.count("skip_frames")}};
    if (settings.find("trigger") != nullptr) {
        plan.silence = {settings.text("trigger") == "internal",
                        std::chrono::duration<double>{
                            std::max(settings.real("timeout"), 2.5 * settings.real("exposure"))}};
    }
    return plan;
}

CameraJob::CameraJob(MPIFCCD& engine, const Settings& settings,
                     const std::optional<std::filesystem::path>& capture)
    : engine_{engine}, settings_{settings}, live_{!capture} {
    if (live_) {
        // Where allowed, so that other work on this host cannot starve the threads that this one will start.
        ::setpriority(PRIO_PROCESS, 0, -10);
    }
    engine.together([&] {
        if (engine.runs_source() && capture) {
            packets_ = std::make_unique<CaptureReader>(*capture);
        } else if (engine.runs_source()) {
            const auto network = ReceiverOptions::from(settings);
            camera_address_ = network.camera.transform([](const Endpoint& camera) { return camera.address; });
            packets_ = open_receiver(network);
        }
    });
}

void CameraJob::prepare(const FrameFormat& format) {
    if (format.item_bytes() == item_bytes_) {
        return;
    }
    item_bytes_ = 0;
    depth_ = std::clamp<std::size_t>(4 * mebibyte / format.item_bytes(), 2, 32);
    engine_.together([&] {
        if (packets_ && live_) {
            ring_ = std::make_unique<BufferPool>(live_ring_slots(settings_, format.item_bytes()));
            ring_->preallocate(format.item_bytes());
        } else if (packets_) {
            ring_ = std::make_unique<BufferPool>(depth_ * static_cast<std::size_t>(engine_.ranks()) +
                                                 spare_slots);
        }
    });
    item_bytes_ = format.item_bytes();
}

void CameraJob::stream(FramePlan plan, std::shared_ptr<Stage> stage, Sink* sink, const StopFlag& stop) {
    prepare(plan.format);
    plan.assembly.wait_for_slots = !live_;
    plan.assembly.camera_address = camera_address_;
    const auto source = packets_ ? std::make_unique<CameraSource>(*packets_, plan) : nullptr;
    engine_.stream({.source = source.get(),
                    .slots = ring_.get(),
                    .stage = std::move(stage),
                    .sink = sink,
                    .depth = depth_,
                    .deadline = std::chrono::duration<double>{settings_.real("rank_timeout")},
                    .stop = &stop});
}

void share_dark(MPIFCCD& engine, Dark& dark) {
    for (Dark::Range& range : dark.ranges) {
        engine.broadcast(range.mean);
        engine.broadcast(range.noise);
    }
    engine.broadcast(dark.pixel_mask);
}

}  // namespace fccd
