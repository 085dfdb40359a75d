#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "daemon/station/station.h"
#include "processing/core/stage.h"

namespace fccd::gui {

struct DisplayFigures {
    /// Frames that were painted.
    std::uint64_t pictures = 0;
    /// Those of them that were painted during a run. Their age is from the frame's first packet to the paint.
    std::uint64_t live_pictures = 0;
    double total_age_s = 0;
    double greatest_age_s = 0;
};

struct ViewerOptions {
    /// A daemon's station, which must outlive the viewer. Without one, `file` is shown, if there is one.
    Station* station = nullptr;
    /// Names that daemon in the title.
    std::string prefix{};
    /// Set where the daemon is in this process: asks it to end.
    std::function<void()> quit_daemon{};
    std::filesystem::path file{};
    /// If set, the window is saved there as soon as it has a picture, and closed. No display is needed.
    std::filesystem::path screenshot{};
    bool overwrite = false;
    /// The screenshot leaves out the menus and controls, as a report should.
    bool page_only = false;
};

/// Qt and the viewer's windows, on a thread of their own. Qt ends the process when its display goes or when
/// it meets a fatal error. Here that only ends the thread's work, so that a daemon in the same process runs
/// on. A process can have one, once.
class Viewer {
public:
    virtual ~Viewer() = default;

    /// Waits until the last window is closed, or until `stop` is set. Throws Error if the viewer broke down.
    virtual void wait(const StopFlag& stop) = 0;
    /// Closes the windows.
    virtual DisplayFigures finish() = 0;
};

/// What the viewer's module exports, as `fccd_viewer`.
struct ViewerModule {
    /// Returns once the window is open. Throws InputError if there is no display, or if the file cannot be
    /// shown.
    std::unique_ptr<Viewer> (*open)(ViewerOptions options);
    /// Whether Qt was left in mid-step. The process must then end without running destructors.
    bool (*abandoned)();
};

}  // namespace fccd::gui
