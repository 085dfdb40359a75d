#include "daemon/station/file_station.h"

#include <cmath>

#include "daemon/station/view_channels.h"
#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/fastccd/dark_file.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::span<const Channel> file_channels() {
    static const struct Table : ChannelList {
        Table() {
            add_view_channels(*this);
            block = "";
            status("cam1:StatusMessage_RBV", Type::path, "What went wrong last.");
            block = "File1:";
            setting("Frame", Type::integer, "0", any_count, "The frame to show, from 0.");
            status("Frames_RBV", Type::integer, "Frames in the file.");
            state("FrameStatus_RBV", "whole|partial|missing", "Of the frame on show.");
            status("Storage_RBV", Type::text, "What the file keeps of each frame.");
            status("Rate_RBV", Type::real, "The mean frame rate of the run.", "Hz");
            state("Growing_RBV", no_yes, "Whether the file is still being written.");
            status("Ending_RBV", Type::path, "Why the run ended.");
            status("Details_RBV", Type::path, "What else the file records, a line each.");
        }
    } table;
    return table.channels;
}

template <typename T>
T value_or(const NamedValues& values, std::string_view name, T otherwise) {
    const auto found = values.find(name);
    return found != values.end() ? parse_number<T>(to_text(found->second)).value_or(otherwise) : otherwise;
}

std::string lines_of(const NamedValues& values) {
    std::string text;
    for (const auto& [name, value] : values) {
        text += to_text(value).empty() ? "" : std::format("{} = {}\n", name, to_text(value));
    }
    return text;
}

}  // namespace

FileStation::FileStation(std::filesystem::path path)
    : Board{file_channels()}, path_{std::move(path)}, thread_{100ms, [this] {
                                                                  attempt([this] { follow_writer(); });
                                                                  if (!summing_) {
                                                                      keep_summing();
                                                                  }
                                                              }} {
    on_write("File1:Frame", [this](Value& frame) {
        frame = std::min(std::get<std::int64_t>(frame),
                         std::max<std::int64_t>(integer("File1:Frames_RBV") - 1, 0));
        request_frame(static_cast<std::uint64_t>(std::get<std::int64_t>(frame)));
    });
    thread_.call([this] { RunReader::is_run_file(path_) ? open_run() : open_dark(); });
}

FileStation::~FileStation() {
    sum_wanted_ = false;
    thread_.call([] {});
}

void FileStation::open_run() {
    run_ = std::make_unique<RunReader>(path_);
    const RunDescription description = run_->description();
    const NamedValues& parameters = description.parameters;
    show_dark(*this, description.dark ? &*description.dark : nullptr);
    show_reduction(*this, {.sigma = value_or(parameters, "sigma", 0.0),
                           .multipliers{1, value_or(parameters, "multiplier_x4", 4),
                                        value_or(parameters, "multiplier_x8", 8)}});
    set("File1:Storage_RBV", std::string{name_of(description.storage)});
    set("File1:Details_RBV", lines_of(parameters));
    growing_ = OutputFile::is_being_written(path_);
    show_state();
}

void FileStation::open_dark() {
    const Dark dark = load_dark(path_);
    show_dark(*this, &dark);
    show_reduction(*this, {});
    set("File1:Storage_RBV", std::string{"dark"});
    set("File1:Details_RBV", lines_of({{"geometry", dark.geometry.text()},
                                       {"frames", static_cast<std::int64_t>(dark.frames)},
                                       {"start_time", format_time(dark.timestamp)},
                                       {"exposure", dark.exposure_s}}));
}

void FileStation::follow_writer() {
    if (!growing_ || Clock::now() < next_look_) {
        return;
    }
    next_look_ = Clock::now() + 500ms;
    // Asked first, so that the last reading comes after the writer has gone.
    growing_ = OutputFile::is_being_written(path_);
    run_.reset();  // HDF5 would share what the old one has cached
    run_ = std::make_unique<RunReader>(path_);
    show_state();
}

void FileStation::show_state() {
    const RunState& state = run_->state();
    const std::uint64_t frames = run_->frames();
    show_counters(*this, state.counters);
    set_count("File1:Frames_RBV", frames);
    set_on("File1:Growing_RBV", growing_);
    const bool sound = state.end_reason.empty() ? growing_ : state.complete;
    set("File1:Ending_RBV", state.ending(growing_), sound ? Alarm::none : Alarm::minor);
    if (const double seconds = frames > 1 ? run_->timestamp(frames - 1) - run_->timestamp(0) : 0;
        seconds > 0) {
        set("File1:Rate_RBV", static_cast<double>(frames - 1) / seconds);
    }
    if (frames_shown_ == 0) {
        show_requested_frame();
    }
}

void FileStation::request_frame(std::uint64_t index) {
    requested_ = index;
    if (!request_waits_.exchange(true)) {
        thread_.post([this] { attempt([this] { show_requested_frame(); }); });
    }
}

void FileStation::show_requested_frame() {
    request_waits_ = false;
    const std::uint64_t index = requested_;
    if (!run_ || index >= run_->frames()) {
        return;
    }
    const Geometry& geometry = run_->geometry();
    ReducedFrame frame;
    // One that cannot be read is shown as missing, so that the last picture does not pass for it.
    attempt([&] { frame = run_->read(index); });
    const bool has_words = run_->storage() == Storage::raw || !frame.raw.empty();
    const auto snapshot = has_words
                              ? Snapshot::of(frame, geometry, ++frames_shown_)
                              : std::make_shared<Snapshot>(WordImage{}, ++frames_shown_, frame.timestamp);
    if (run_->storage() != Storage::raw) {
        const auto values = run_->values_of(frame, scratch_);
        snapshot->values = {geometry.columns(), geometry.rows(), {values.begin(), values.end()}};
        snapshot->values.values.resize(geometry.pixels(), NAN);
    }
    set("File1:FrameStatus_RBV",
        std::string{std::array{"whole", "partial", "missing"}.at(static_cast<std::size_t>(frame.status))},
        frame.status == FrameStatus::whole ? Alarm::none : Alarm::major);
    show_frame(*this, snapshot, index);
}

std::shared_ptr<const Image> FileStation::array(std::string_view name) const {
    if (name == "View1:Sum") {
        sum_wanted_ = true;
    }
    return Board::array(name);
}

void FileStation::keep_summing() {
    summing_ = run_ && sum_wanted_ && next_to_sum_ < run_->frames();
    if (summing_) {
        attempt([this] { add_to_sum(); });
        thread_.post([this] { keep_summing(); });
    }
}

void FileStation::add_to_sum() {
    const bool sparse = run_->storage() == Storage::sparse;
    for (const auto end = Clock::now() + 50ms;
         next_to_sum_ < run_->frames() && !request_waits_ && Clock::now() < end;) {
        const ReducedFrame frame = run_->read(next_to_sum_++);
        sum_.add(frame, run_->geometry(),
                 sparse ? std::span<const float>{} : run_->values_of(frame, scratch_));
    }
    if (next_to_sum_ == run_->frames() || Clock::now() >= next_sum_shown_) {
        next_sum_shown_ = Clock::now() + 500ms;
        sum_wanted_ = false;
        sum_.show(*this);
    }
}

void FileStation::attempt(const std::function<void()>& step) {
    try {
        step();
    } catch (const Error& error) {
        announce(error.what(), Alarm::major);
    }
}

}  // namespace fccd
