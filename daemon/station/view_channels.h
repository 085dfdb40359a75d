#pragma once

#include "daemon/station/board.h"
#include "daemon/station/channel_list.h"
#include "processing/fastccd/reduction_stage.h"

/// What a viewer draws. The daemon and a file that is browsed both put it on their boards.
namespace fccd {

inline constexpr std::string_view view_block = "View1:";
/// The dark of each gain range.
inline constexpr std::array<std::string_view, pixel_word::ranges> dark_channels{"View1:Dark", "View1:DarkX4",
                                                                                "View1:DarkX8"};

/// The block View1:, and the counters of Status1:.
void add_view_channels(ChannelList& list);

/// "frames_whole" is shown as "Status1:FramesWhole_RBV".
[[nodiscard]] std::string counter_channel(std::string_view counter);

void show_frame(Board& board, std::shared_ptr<const Snapshot> snapshot, std::uint64_t frame_index);
void show_reduction(Board& board, const ReductionOptions& reduction);
/// `dark` may be null.
void show_dark(Board& board, const Dark* dark);
/// With their alarms.
void show_counters(Board& board, const Counters& counters);

}  // namespace fccd
