#pragma once

#include <condition_variable>

#include "daemon/plugins/live_plugins.h"
#include "daemon/station/camera_panel.h"
#include "daemon/station/crew.h"
#include "daemon/station/display.h"
#include "daemon/station/file_writer.h"
#include "daemon/station/health.h"
#include "daemon/xpcs/live_correlator.h"

namespace fccd {

/// The acquisition state machine: idle ► darks or acquiring ► draining ► idle or error.
///
/// A client's command freezes the settings and returns. The thread that calls `serve` does the work.
class Acquirer : private FrameStore {
public:
    struct Parts {
        Board& board;
        const Settings& settings;
        const DataRoot& root;
        Setup& setup;
        Ledger& ledger;
        Beamline& beamline;
        CameraPanel& panel;
        std::array<FileWriter*, 2> writers;
        Display& display;
        Health& health;
        LiveCorrelator& xpcs;
        LivePlugins& plugins;
    };

    explicit Acquirer(const Parts& parts);

    /// Takes runs until a rank is asked to quit. Throws RankLost.
    void serve(Crew& crew, const StopFlag& quit);
    /// Ends the present run in order, as writing 0 to Acquire does. Thread-safe.
    void stop();
    /// What the next run, or the present one, looks like to the ranks.
    void prepare(Crew& crew) const;

private:
    enum class Purpose : std::uint8_t { run, darks, preview };

    struct Job {
        Purpose purpose;
        Recipe recipe;
        FramePlan plan;
        Exposures exposures;
        std::array<bool, 2> files_expected;
        std::size_t gain_range;
        std::chrono::duration<double> dark_max_age;
        /// Why it cannot even start.
        std::string refusal{};

        [[nodiscard]] bool darks() const { return purpose == Purpose::darks; }
    };

    /// The action that starts a job, and that reads as under way until it has ended.
    [[nodiscard]] static std::string_view action_for(Purpose purpose);
    void request(Purpose purpose);
    [[nodiscard]] Job freeze(Purpose purpose);
    void work(Crew& crew, Job& job);
    void take_run(Crew& crew, Job& job);
    /// Only a camera that fccd controls can be stepped through its gains.
    [[nodiscard]] std::size_t dark_ranges() const {
        return parts_.panel.has_camera() ? pixel_word::ranges : 1;
    }
    void take_darks(Crew& crew, Job& job);
    void save(Dark dark);
    /// Runs `stream`, with the camera triggered as soon as the source listens, and stopped afterwards.
    void expose(Job& job, const std::function<void()>& stream);
    void keep_files_in_step(const Job& job);
    void show_state(std::string_view state, std::string_view detector_state);
    void finish(const Job& job, const std::string& failure);

    void append(const FrameForms& forms) override;
    void commit_if_due() override;

    Parts parts_;
    Board& board_;

    std::mutex mutex_;
    std::condition_variable requested_;
    /// From a client's command until the job has ended.
    std::shared_ptr<Job> job_;
    StopFlag stop_{false};
    std::atomic<bool> stopped_by_user_ = false;

    // Of the present run.
    const Job* running_ = nullptr;
    std::vector<FileWriter*> writers_in_run_;
    std::uint64_t frames_in_run_ = 0;
    std::uint64_t number_offset_ = 0;
    std::chrono::steady_clock::time_point next_catch_up_;
    // Of all runs.
    std::uint64_t frames_ = 0;
    std::uint64_t next_number_ = 0;
    /// Frames that were under way when the camera was stopped have arrived by then.
    std::chrono::steady_clock::time_point quiet_from_;
};

}  // namespace fccd
