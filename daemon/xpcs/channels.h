#pragma once

#include "daemon/station/channel_list.h"

namespace fccd {

/// The most points that Xpcs1:Intensity holds, and the most rows of Xpcs1:TwoTime. More are averaged to fit.
inline constexpr std::size_t shown_intensities = 4096;
inline constexpr std::size_t shown_two_time_rows = 1024;

void add_xpcs_channels(ChannelList& list);

}  // namespace fccd
