#pragma once

#include <chrono>
#include <memory>

#include "processing/fastccd/reduced_frame.h"
#include "processing/features/record.h"
#include "processing/features/registry.h"

namespace fccd {

/// One plug-in at work on one acquisition. All of the plug-in's code runs on a thread of low priority that
/// shares nothing with the daemon, so that it can be left behind if it hangs. Thread-safe.
class PluginRun {
public:
    using Clock = std::chrono::steady_clock;

    /// What has happened since it was last asked.
    struct News {
        std::vector<features::Record> records{};
        /// These two are known by the first record.
        std::vector<features::Field> fields{};
        NamedValues parameters{};
        std::uint64_t frames_offered = 0;
        /// For want of room in the queue.
        std::uint64_t frames_skipped = 0;
        /// It has then ended.
        std::string failure{};
    };

    /// The plug-in is not called before the `earlier` run, if any, has left it. Frames queue meanwhile.
    PluginRun(const features::Kind& kind, NamedValues settings, const Geometry& geometry, Storage form,
              const PluginRun* earlier);
    /// Never waits.
    ~PluginRun();
    PluginRun(const PluginRun&) = delete;
    PluginRun& operator=(const PluginRun&) = delete;

    /// Copies the frame if there is room. Never waits for the plug-in.
    void offer(const FrameForms& forms);
    /// Waits for the queue to empty, but not past the `deadline`, and drops what is left.
    void close(Clock::time_point deadline);
    /// In the plug-in's present call.
    [[nodiscard]] Clock::duration busy_for() const;
    [[nodiscard]] News news();

private:
    struct Shared;

    std::shared_ptr<Shared> shared_;
};

}  // namespace fccd
