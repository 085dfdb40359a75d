#include "daemon/station/view_channels.h"

#include <format>
#include <locale>

#include "processing/core/text.h"

namespace fccd {
namespace {

Alarm alarm_for(const CounterInfo& counter, std::uint64_t count) {
    if (count > 0 &&
        (counter.member == &Counters::frames_partial || counter.member == &Counters::frames_missing)) {
        return Alarm::major;
    }
    return count > 0 && !counter.advice.empty() ? Alarm::minor : Alarm::none;
}

}  // namespace

void add_view_channels(ChannelList& list) {
    using enum Parameter::Type;
    constexpr std::size_t pixels = Geometry::max_columns * Geometry::max_rows;
    list.block = "";
    for (const CounterInfo& counter : counter_table()) {
        list.status(counter_channel(counter.name), real, counter.counts);
    }
    // clang-format off
    list.block = view_block;
    list.status("UniqueId_RBV", integer, "Changes with the frame in View1:ArrayData, up to 33 times a second.");
    list.status("Frame_RBV", real, "That frame's place in its run, from 0.");
    list.status("Columns_RBV", integer, "Its width.");
    list.status("TimeStamp_RBV", real, "Its arrival, since 1970.", "s");
    list.status("Sigma_RBV", real, "The threshold of the run in progress, or else of the next.");
    list.status("MultiplierX4_RBV", integer, "The same for the middle gain range's multiplier.");
    list.status("MultiplierX8_RBV", integer, "The same for the coarsest range's.");
    list.array("Dark", pixels, "The dark of the sensitive range.", "counts");
    list.array("DarkX4", pixels, "The dark of the middle range.", "counts");
    list.array("DarkX8", pixels, "The dark of the coarsest range.", "counts");
    list.array("Noise", pixels, "The noise of the sensitive range.", "counts");
    list.array("Sum", pixels, "The kept pixels of every frame of this acquisition, added up.", "counts");
    list.status("SumFrames_RBV", integer, "Frames in the sum.");
    // clang-format on
}

std::string counter_channel(std::string_view counter) {
    std::string name = "Status1:";
    for (const std::string_view word : split(counter, "_")) {
        // Qt sets the user's locale, and in Turkish the capital of i is not I.
        name.append(1, std::toupper(word.front(), std::locale::classic())).append(word.substr(1));
    }
    return name + "_RBV";
}

void show_frame(Board& board, std::shared_ptr<const Snapshot> snapshot, std::uint64_t frame_index) {
    const std::uint64_t id = snapshot->id;
    board.set("View1:Frame_RBV", static_cast<double>(frame_index));
    board.set("View1:TimeStamp_RBV", snapshot->timestamp);
    board.set_count("View1:Columns_RBV", snapshot->image.columns);
    board.set_snapshot(view_block, std::move(snapshot));
    board.set_count("View1:UniqueId_RBV", id);
}

void show_reduction(Board& board, const ReductionOptions& reduction) {
    board.set("View1:Sigma_RBV", reduction.sigma);
    board.set("View1:MultiplierX4_RBV", std::int64_t{reduction.multipliers[1]});
    board.set("View1:MultiplierX8_RBV", std::int64_t{reduction.multipliers[2]});
}

void show_dark(Board& board, const Dark* dark) {
    const auto image_of = [dark](std::size_t range, std::vector<float> Dark::Range::* part) {
        if (dark == nullptr || (dark->ranges.at(range).*part).empty()) {
            return Image{};
        }
        return Image{dark->geometry.columns(), dark->geometry.rows(), dark->ranges.at(range).*part};
    };
    for (std::size_t range = 0; range < pixel_word::ranges; ++range) {
        board.set_array(dark_channels.at(range), image_of(range, &Dark::Range::mean));
    }
    board.set_array("View1:Noise", image_of(0, &Dark::Range::noise));
}

void show_counters(Board& board, const Counters& counters) {
    for (const CounterInfo& counter : counter_table()) {
        const std::uint64_t count = counters.*counter.member;
        board.set(counter_channel(counter.name), static_cast<double>(count), alarm_for(counter, count));
    }
}

}  // namespace fccd
