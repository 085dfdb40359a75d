#pragma once

#include "daemon/control/camera_control.h"
#include "daemon/station/board.h"
#include "daemon/station/data_root.h"
#include "processing/core/task_thread.h"

namespace fccd {

/// The PVs that power and configure the camera, and the one thread that talks to it. That thread also reads
/// its monitors, and takes the bias off a sensor that has become unsafe.
///
/// With no control address the daemon only receives, and those PVs refuse. Thread-safe.
class CameraPanel {
public:
    using Step = std::function<void(CameraControl&)>;

    CameraPanel(Board& board, const DataRoot& root, const Settings& settings, Beamline& beamline,
                const StopFlag& quit);

    [[nodiscard]] bool has_camera() const { return camera_ != nullptr; }

    /// Keeps the camera for a run. Until `release`, uploads are refused and changed settings wait.
    /// Throws InputError if an upload or a power-up is under way.
    void reserve();
    void release();

    // These do nothing without a camera.
    void call(const Step& step);
    /// Does not wait. `failed` gets what the step threw.
    void post(Step step, std::function<void(const std::string&)> failed);

private:
    void add_actions();
    void add_toggles();
    void add_settings();
    /// `make_step` runs at once, so that a bad file is refused as the PV is written.
    void add_action(const std::string& name, std::function<Step()> make_step);
    void add_setting(std::string_view name, std::function<void(CameraControl&, std::size_t)> apply);
    void start(std::string_view name, Step step, bool during_a_run, std::function<void()> finished);
    /// Needs the mutex.
    void apply_deferred();
    void require_camera() const;
    [[nodiscard]] std::filesystem::path file(std::string_view pv) const;

    void watch();
    void show_power(const PowerState& power);
    void show_monitors(const CameraStatus& status);
    void show_bias();

    Board& board_;
    const DataRoot& root_;
    Beamline& beamline_;
    std::unique_ptr<CameraControl> camera_;
    /// Files that the daemon was started with, which need not lie under the data root.
    std::vector<std::string> trusted_files_;

    std::mutex mutex_;
    bool reserved_ = false;
    std::size_t steps_under_way_ = 0;
    std::map<std::string_view, Step> deferred_;

    // On the thread.
    unsigned watches_ = 0;
    unsigned unsafe_watches_ = 0;
    TaskThread thread_;
};

}  // namespace fccd
