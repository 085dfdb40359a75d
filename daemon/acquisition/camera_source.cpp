#include "daemon/acquisition/camera_source.h"

#include "processing/core/log.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

constexpr auto report_interval = 100ms;
/// Far longer than any gap between the packets of one frame.
constexpr auto open_frame_timeout = 400ms;
constexpr auto first_frame_slack = 2500ms;
constexpr auto first_warning_after = 3s;
constexpr auto warning_interval = 10s;

}  // namespace

CameraSource::CameraSource(PacketSource& packets, const FramePlan& plan)
    : packets_{packets}, format_{plan.format}, options_{plan.assembly}, silence_{plan.silence} {}

void CameraSource::run(Feed& feed) {
    Assembler assembler{format_, options_, feed};
    packets_.start();
    started_ = Clock::now().time_since_epoch();
    report(assembler, feed);
    try {
        receive(assembler, feed);
    } catch (const DamagedCapture& damage) {
        assembler.close_open_frames();
        if (assembler.frames() == 0) {
            throw;
        }
        if (!assembler.done()) {
            end(Ending::interrupted, damage.what());
        }
    }
    if (!assembler.interruption().empty()) {
        end(Ending::interrupted, assembler.interruption());
    }
    end(Ending::finished, "finished");
    assembler.check_length();
    if (assembler.frames() == 0 && ending_ == Ending::finished) {
        throw InputError{"{}", explain_no_frames(assembler)};
    }
    report(assembler, feed);
}

void CameraSource::receive(Assembler& assembler, Feed& feed) {
    const PacketSource::Handler add = [&](const Datagram& datagram) { assembler.add(datagram); };
    auto next_report = Clock::now() + report_interval;
    while (ending_ == Ending::running && !assembler.done()) {
        if (feed.stop_requested()) {
            stop(assembler);
        } else if (!packets_.read(add)) {
            assembler.give_up_on_remaining_frames();
            return;
        } else if (const auto now = packets_.now()) {
            watch_silence(assembler, *now);
            warn_of_trouble(assembler, *now);
        }
        if (ending_ == Ending::running && Clock::now() >= next_report) {
            next_report = Clock::now() + report_interval;
            report(assembler, feed);
        }
    }
}

void CameraSource::stop(Assembler& assembler) {
    // What reached the socket before the stop belongs to the run.
    const auto stop_time = Clock::now().time_since_epoch();
    while (packets_.now().value_or(stop_time) < stop_time && !assembler.done()) {
        packets_.read([&](const Datagram& datagram) { assembler.add(datagram); });
    }
    assembler.close_for_stop();
    end(Ending::stopped, "stopped on request");
}

void CameraSource::watch_silence(Assembler& assembler, std::chrono::nanoseconds now) {
    const auto& numbering = assembler.numbering();
    const Seconds silence = now - assembler.last_heard();
    if (!numbering && silence_.period && now - started_ > *silence_.period + first_frame_slack) {
        end(Ending::interrupted, explain_no_frames(assembler));
    }
    if (!numbering || silence < open_frame_timeout) {
        return;
    }
    assembler.close_open_frames();
    if (!silence_.ends_run || assembler.done()) {
        return;
    }
    const Seconds period = std::max(numbering->period(), silence_.period.value_or(0s));
    const bool period_known = period > 0s;
    const Seconds least_wait = 2.5 * std::max(period, numbering->longest_period());
    const Seconds rest_of_run = period * static_cast<double>(options_.frames - assembler.frames());
    const bool rest_is_overdue =
        options_.frames > 0 && silence > std::max(least_wait, 1.25 * rest_of_run + 1s);
    // After a single frame nothing says how long an exposure takes, so the wait is longer.
    const bool timed_out = silence > std::max(least_wait, silence_.timeout * (period_known ? 1 : 6));
    if (period_known && rest_is_overdue) {
        assembler.give_up_on_remaining_frames();
    } else if (timed_out && options_.frames == 0 && !silence_.period) {
        end(Ending::finished, std::format("the camera has sent nothing for {:.1f} s", silence.count()));
    } else if (timed_out) {
        end(Ending::interrupted,
            std::format(
                "the camera fell silent for {:.1f} s after {} frames. If it waits for a trigger, choose the "
                "external one; otherwise check the camera and the fibre",
                silence.count(), assembler.frames()));
    }
}

void CameraSource::warn_of_trouble(const Assembler& assembler, std::chrono::nanoseconds now) {
    if (!next_warning_) {
        next_warning_ = now + first_warning_after;
    }
    if (now < *next_warning_) {
        return;
    }
    const Counters current = counters(assembler);
    const std::uint64_t by_ring = current.frames_dropped_by_ring - warned_of_.frames_dropped_by_ring;
    const std::uint64_t by_kernel = current.packets_dropped_by_kernel - warned_of_.packets_dropped_by_kernel;
    next_warning_ = now + warning_interval;
    warned_of_ = current;
    if (!assembler.numbering()) {
        log::warning("{}", explain_no_frames(assembler));
        next_warning_ = now + 6 * warning_interval;
    } else if (by_ring + by_kernel > 0) {
        log::warning("this host is not keeping up: {} frames found the ring full, and {} packets the socket",
                     by_ring, by_kernel);
    } else {
        next_warning_ = now + 1s;
    }
}

void CameraSource::report(const Assembler& assembler, Feed& feed) const {
    SourceReport status{counters(assembler), assembler.frames(), feed.fill(), ending_};
    reason_.copy(status.reason.data(), status.reason.size() - 1);
    if (const auto now = packets_.now()) {
        const Seconds behind = Clock::now().time_since_epoch() - *now + open_frame_timeout + report_interval;
        status.settled_until = seconds_now() - behind.count();
    }
    feed.report(bytes_of(status));
}

void CameraSource::end(Ending ending, std::string reason) {
    if (ending_ == Ending::running) {
        ending_ = ending;
        reason_ = std::move(reason);
    }
}

Counters CameraSource::counters(const Assembler& assembler) const {
    return packets_.counters() += assembler.counters();
}

std::string CameraSource::explain_no_frames(const Assembler& assembler) const {
    const Counters seen = counters(assembler);
    if (packets_.now()) {
        return std::format(
            "no frame has arrived at {} ({} other datagrams have). Check that the camera is running and "
            "sends to this "
            "address, that the interface has an MTU of 9000, that no firewall is in the way, and that no "
            "other program "
            "has taken the stream; --camera IP opens it",
            packets_.name(), seen.packets_received);
    }
    if (seen.packets_incomplete > 0) {
        return std::format(
            "{} holds no frame: {} datagrams lack some of their IP fragments, as they do in a capture "
            "filtered by port. Capture by host instead",
            packets_.name(), seen.packets_incomplete);
    }
    return std::format(
        "{} holds no frame from its start among its {} UDP datagrams ({} frames were skipped, and {} "
        "datagrams are not the camera's). Check the capture's interface and filter",
        packets_.name(), seen.packets_received, seen.frames_skipped,
        seen.packets_malformed + seen.packets_oversized);
}

}  // namespace fccd
