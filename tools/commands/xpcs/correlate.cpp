// fccd xpcs. Every rank reads the file, and correlates its own share of the pixels.

#include <algorithm>
#include <ranges>
#include <thread>
#include <utility>

#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "processing/core/stopwatch.h"
#include "processing/xpcs/analysis.h"
#include "processing/xpcs/frame_source.h"
#include "processing/xpcs/result_file.h"
#include "tools/commands/xpcs/commands.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Gives an analysis the range of frames that the settings ask for.
class Feeder {
public:
    Feeder(const Invocation& call, xpcs::FrameSource& source, xpcs::Analysis& analysis)
        : call_{call}, source_{source}, analysis_{analysis} {}

    /// Goes on through the first `available` frames. Returns whether the range has ended.
    bool feed(std::uint64_t available) {
        if (next_ == 0 && available > 0) {
            find_start(available);
        }
        for (; next_ < available && end_number_ != first_number_ + analysis_.books().frames; ++next_) {
            if (call_.stop && !follow_) {
                throw Error{"stopped on request; nothing was written"};
            }
            add(read_next());
            if (const auto now = Clock::now(); now > next_progress_ && call_.engine.runs_sink()) {
                next_progress_ = now + 1s;
                log::progress(std::format("{} of {} frames", next_, available));
            }
        }
        return end_number_ == first_number_ + analysis_.books().frames;
    }

private:
    void find_start(std::uint64_t available) {
        const std::uint64_t skipped = call_.settings.count("first_frame");
        const std::uint64_t frames = call_.settings.count("frames");
        first_number_ = (by_place_ ? 0 : source_.read(0).number) + skipped;
        end_number_ = frames > 0 ? first_number_ + frames : UINT64_MAX;
        analysis_.start_at(first_number_);
        const auto indices = std::views::iota(std::uint64_t{0}, std::min(available, skipped));
        const auto early = [this](std::uint64_t index) {
            return by_place_ || source_.read(index).number < first_number_;
        };
        next_ = static_cast<std::uint64_t>(std::ranges::partition_point(indices, early) - indices.begin());
    }

    ReducedFrame read_next() {
        ReducedFrame frame = source_.read(next_);
        if (by_place_) {
            if (std::exchange(camera_number_, frame.number) + 1 != frame.number && next_ > first_number_) {
                throw InputError{
                    "{} holds several acquisitions, and another starts at frame {}. Choose one with "
                    "--first-frame and --frames",
                    call_.input.string(), next_};
            }
            frame.number = next_;
        }
        return frame;
    }

    void add(const ReducedFrame& frame) {
        try {
            if (frame.number >= end_number_) {
                analysis_.advance_to(end_number_);
            } else if (frame.number >= first_number_ || analysis_.books().frames > 0) {
                analysis_.add(frame);
            }
        } catch (const InputError& error) {
            throw InputError{"{} is damaged: {}", call_.input.string(), error.what()};
        }
    }

    const Invocation& call_;
    xpcs::FrameSource& source_;
    xpcs::Analysis& analysis_;
    bool follow_ = call_.settings.flag("follow");
    /// Whether frames are numbered by their place in the file.
    bool by_place_ = source_.description().lists_missing_frames;
    std::uint64_t camera_number_ = 0;
    std::uint64_t next_ = 0;
    std::uint64_t first_number_ = 0;
    std::uint64_t end_number_ = UINT64_MAX;
    Clock::time_point next_progress_ = Clock::now() + 1s;
};

/// The sink rank says how far to read, so that all ranks end on the same frame of a file that grows.
void read_all(const Invocation& call, xpcs::FrameSource& source, xpcs::Analysis& analysis) {
    struct Round {
        std::uint64_t available;
        bool more;
    };
    Feeder feeder{call, source, analysis};
    for (bool ended = false; !ended;) {
        std::vector<Round> round(1);
        call.engine.together([&] {
            const bool more = call.engine.runs_sink() && call.settings.flag("follow") && source.refresh();
            round[0] = {source.frames(), more && !call.stop};
        });
        call.engine.broadcast(round);
        call.engine.together([&] {
            for (auto until = Clock::now() + 10s;
                 source.frames() < round[0].available && Clock::now() < until;) {
                source.refresh();
            }
            ended = feeder.feed(round[0].available) || !round[0].more;
        });
        std::this_thread::sleep_for(ended ? 0ms : 250ms);
    }
    log::clear_progress();
}

/// Each value is zero on all ranks but one, so the sum of its bits is exact.
template <typename T>
void gather(MPIFCCD& engine, std::vector<T>& values) {
    const std::size_t size = values.size();
    if (engine.ranks() > 1) {
        values.resize(size + size % 2);
        engine.reduce(view_as<std::uint64_t>(std::as_writable_bytes(std::span{values})), Reduction::sum);
        values.resize(size);
    }
}

xpcs::Options options_for(const Invocation& call, const xpcs::FrameSource::Description& about) {
    const xpcs::Share share{static_cast<std::size_t>(call.engine.rank()),
                            static_cast<std::size_t>(call.engine.ranks())};
    auto options = xpcs::Options::from(call.settings, about.shape, about.bad_pixels, share);
    options.frame_time_s = call.settings.real("frame_time");
    options.exposure_s = about.exposure_s;
    options.parameters["input"] = call.input.string();
    return options;
}

}  // namespace

Summary run_xpcs(const Invocation& call) {
    const Stopwatch watch;
    MPIFCCD& engine = call.engine;
    const std::filesystem::path path = call.settings.required("out");
    std::unique_ptr<xpcs::FrameSource> source;
    std::unique_ptr<xpcs::Analysis> analysis;
    std::unique_ptr<OutputFile> output;
    engine.together([&] {
        source = xpcs::open_frames(call.input);
        const xpcs::FrameSource::Description about = source->description();
        if (engine.runs_sink()) {
            for (const std::string& input :
                 {call.input.string(), call.settings.text("qmap"), call.settings.text("flat_field")}) {
                refuse_same_file(path, input);
            }
            check_report_name(call);
            output = std::make_unique<OutputFile>(path, call.settings.flag("overwrite"));
            for (const std::string& warning : about.warnings) {
                log::warning("{}", warning);
            }
        }
        analysis = std::make_unique<xpcs::Analysis>(options_for(call, about));
    });
    read_all(call, *source, *analysis);

    xpcs::Analysis::Partial partial;
    engine.together([&] { partial = analysis->partial(/*last=*/true); });
    partial.for_each_array([&engine](auto& values) { gather(engine, values); });
    if (!engine.runs_sink()) {
        return {};
    }
    const xpcs::Result result = analysis->finish(std::move(partial));
    result.require_answer(call.input.string());
    xpcs::save_result(*output, result);
    if (source->unfinished()) {
        log::warning(
            "the run in {} has not been closed, so this is of its first frames. --follow waits for the rest",
            call.input.string());
    }
    Summary summary = summarise(result, path);
    summary.add("seconds", watch.seconds());
    summary.add("ranks", static_cast<std::uint64_t>(engine.ranks()));
    write_report(call, path);
    return summary;
}

}  // namespace fccd
