#pragma once

#include "daemon/station/channel_list.h"

namespace fccd {

void add_xpcs_channels(ChannelList& list);

}  // namespace fccd
