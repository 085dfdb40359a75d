#pragma once

#include "daemon/station/channel_list.h"
#include "processing/features/registry.h"

namespace fccd {

/// Tells a viewer elsewhere which channels the daemon's plug-ins have, so that it need not load them.
inline constexpr std::string_view plugin_description_channel = "Plugins1:Description_RBV";
/// Their blocks, separated by spaces. It is there only if there is a plug-in.
inline constexpr std::string_view plugin_blocks_channel = "Plugins1:Blocks_RBV";
/// Follows the block in the name of each result.
inline constexpr std::string_view plugin_output_block = "Out:";

/// "hot_spots" is "HotSpots" in a PV's name.
[[nodiscard]] std::string pv_word(std::string_view name);

/// The channels of every daemon, followed by those of its plug-ins.
class StationChannels : public ChannelList {
public:
    /// Throws InputError if a plug-in refuses the `settings`, or has a name that is taken.
    StationChannels(const features::Kinds& kinds, const NamedValues& settings);
    /// From the text of the description channel. If that makes no sense, there are no plug-ins.
    explicit StationChannels(std::string_view description);

private:
    void add_kind(const features::Kind& kind, const NamedValues& settings);
    void describe(std::size_t first);
};

}  // namespace fccd
