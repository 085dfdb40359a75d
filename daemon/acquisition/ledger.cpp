#include "daemon/acquisition/ledger.h"

#include <condition_variable>
#include <utility>

#include "processing/core/log.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

void show_progress(const std::stop_token& stop, const Ledger& ledger,
                   const ProgressLine::DiskLoad& disk_load) {
    constexpr auto alarming_stall = 2s;
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock{mutex};
    std::uint64_t frames_before = 0;
    auto time_before = std::chrono::steady_clock::now();
    bool stalled = false;
    while (!never.wait_for(lock, stop, 1s, [&] { return stop.stop_requested(); })) {
        const Counters books = ledger.counters();
        const auto now = std::chrono::steady_clock::now();
        const std::chrono::duration<double> interval = now - std::exchange(time_before, now);
        const auto new_frames = books.frames_expected - std::exchange(frames_before, books.frames_expected);
        std::string text =
            std::format("{} frames, {:.0f}/s | {} partial, {} missing | ring {:.0f}%", books.frames_expected,
                        static_cast<double>(new_frames) / interval.count(), books.frames_partial,
                        books.frames_missing, 100 * ledger.source().ring_fill);
        if (disk_load) {
            const ChunkPipeline::Load load = disk_load();
            text += std::format(", disk queue {:.0f}%", 100 * load.fill);
            if (!std::exchange(stalled, load.stalled_for > alarming_stall) && stalled) {
                log::warning(
                    "the disk has not answered for {:.0f} s. Frames wait in memory until that is full",
                    load.stalled_for.count());
            }
        }
        log::progress(text);
    }
    log::clear_progress();
}

}  // namespace

void Ledger::start_job() {
    const std::scoped_lock lock{mutex_};
    earlier_ += std::exchange(counted_, {}) += std::exchange(source_, {}).counters;
    start_.reset();
    on_ready_ = {};
    on_end_ = {};
}

void Ledger::start_stream(std::function<void()> on_ready, std::function<void()> on_end) {
    const std::scoped_lock lock{mutex_};
    counted_ += std::exchange(source_, {}).counters;
    on_ready_ = std::move(on_ready);
    on_end_ = std::move(on_end);
}

void Ledger::receive(std::span<const std::byte> source_report) {
    const std::scoped_lock lock{mutex_};
    source_ = from_bytes<SourceReport>(source_report);
    start_ = start_.value_or(std::chrono::steady_clock::now());
    if (const auto on_ready = std::exchange(on_ready_, {})) {
        on_ready();
    }
    if (source_.ending != Ending::running && on_end_) {
        std::exchange(on_end_, {})();
    }
}

void Ledger::add(const Counters& counters) {
    const std::scoped_lock lock{mutex_};
    counted_ += counters;
}

void Ledger::count_frames(FrameStatus status, std::uint64_t frames) {
    const std::scoped_lock lock{mutex_};
    counted_.count_frames(status, frames);
}

SourceReport Ledger::source() const {
    const std::scoped_lock lock{mutex_};
    return source_;
}

Counters Ledger::counters() const {
    const std::scoped_lock lock{mutex_};
    return Counters{counted_} += source_.counters;
}

Counters Ledger::all_counters() const {
    const std::scoped_lock lock{mutex_};
    return (Counters{earlier_} += counted_) += source_.counters;
}

std::chrono::duration<double> Ledger::elapsed() const {
    const std::scoped_lock lock{mutex_};
    const auto now = std::chrono::steady_clock::now();
    return now - start_.value_or(now);
}

std::string describe_loss(const Counters& books) {
    return std::format("frames were lost: of {}, {} are partial and {} missing", books.frames_expected,
                       books.frames_partial, books.frames_missing);
}

ProgressLine::ProgressLine(const Ledger& ledger, DiskLoad disk_load)
    : thread_{show_progress, std::cref(ledger), std::move(disk_load)} {}

}  // namespace fccd
