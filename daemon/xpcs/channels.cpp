#include "daemon/xpcs/channels.h"

namespace fccd {

void add_xpcs_channels(ChannelList& list) {
    list.block = "Xpcs1:";
}

}  // namespace fccd
