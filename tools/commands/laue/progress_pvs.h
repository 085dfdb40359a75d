#pragma once

#include "daemon/station/board.h"
#include "daemon/station/channel_list.h"
#include "epics/ioc.h"
#include "processing/laue/scan_sink.h"

namespace fccd {

/// Serves the progress of a Laue scan over EPICS. A process can have one, once.
class LaueProgressPvs {
public:
    explicit LaueProgressPvs(const Settings& settings);

    void show(const laue::Pattern& pattern, const laue::Tally& tally, double rate);
    /// Waits a moment, so that clients learn of it before the server goes.
    void show_end(bool complete);

private:
    ChannelList list_;
    Board board_;
    Ioc ioc_;
};

}  // namespace fccd
