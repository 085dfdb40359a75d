#pragma once

#include "daemon/station/setup.h"
#include "processing/features/registry.h"

namespace fccd {

/// Runs the daemon's plug-ins on each acquisition, shows their results on the board, and stores them.
///
/// Storage comes first. A plug-in gets the frames that it has time for, nothing that it does is ever thrown
/// at the acquisition, and the end of a run waits a second for it at most.
class LivePlugins {
public:
    LivePlugins(Board& board, const DataRoot& root, const features::Kinds& kinds, const Settings& settings);
    ~LivePlugins();
    LivePlugins(const LivePlugins&) = delete;
    LivePlugins& operator=(const LivePlugins&) = delete;

    // One run's calls come one after another, though not from one thread.

    /// Takes the settings as they are now. A `preview` is not saved.
    void start_run(const Recipe& recipe, bool preview);
    void offer(const FrameForms& forms);
    /// Returns once the last results are on the board, and in their files.
    void end_run();

private:
    class Slot;

    std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace fccd
