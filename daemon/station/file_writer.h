#pragma once

#include <condition_variable>

#include "daemon/acquisition/ledger.h"
#include "daemon/acquisition/run_storage.h"
#include "daemon/control/beamline.h"
#include "daemon/station/setup.h"
#include "processing/core/task_thread.h"

namespace fccd {

/// HDF1: or Sparse1:. Keeps one file open from Capture to Done, across any number of acquisitions.
///
/// Files are opened and closed on its own thread, so a slow disk holds up no client. Thread-safe.
class FileWriter {
public:
    struct Surroundings {
        Board& board;
        const DataRoot& root;
        const Setup& setup;
        const Ledger& ledger;
        const Beamline& beamline;
        std::size_t queue_bytes;
    };

    FileWriter(std::string block, const Surroundings& surroundings);
    ~FileWriter();
    FileWriter(const FileWriter&) = delete;
    FileWriter& operator=(const FileWriter&) = delete;

    /// Whether a client has asked for a file, which may not be open yet.
    [[nodiscard]] bool wanted() const { return wanted_; }

    /// Waits for a file that is being opened. Throws if `file_expected` and that failed, or if the open
    /// file was made for another recipe. The run has begun even so, but may append only missing frames.
    void start_run(const Recipe& recipe, bool file_expected);
    /// Throws if the file cannot be written, which also closes it.
    void append(const FrameForms& forms);
    /// No frame from before `timestamp` is still on its way.
    void note_caught_up(double timestamp);
    /// Takes no more frames, and has the file closed, as incomplete if there is a `failure`.
    void seal_open_file(const std::string& failure);
    void end_run();

    /// Closes the file for good, as incomplete if there is a `failure`.
    void shut_down(const std::string& failure);
    /// Never waits for the disk.
    void show_progress();

private:
    struct OpenFile {
        Recipe recipe;
        std::uint64_t limit;
        RunStorage storage;
        std::atomic<std::uint64_t> frames = 0;
        /// No more frames are taken, and it is about to be closed.
        bool sealed = false;
        std::optional<double> stop_at{};
        std::string failure{};
    };

    [[nodiscard]] std::string pv(std::string_view name) const { return block_ + std::string{name}; }
    [[nodiscard]] Storage storage() const;
    void check_folder(Value& folder);
    void request(bool capture);
    void open(std::uint64_t limit);
    void stop_at(double timestamp);
    void commit();
    /// Needs the mutex.
    void seal(const std::shared_ptr<OpenFile>& file, std::string failure = {});
    void close(const std::shared_ptr<OpenFile>& file);
    void report_failure(const std::string& message);

    std::string block_;
    Surroundings around_;
    Board& board_;
    std::atomic<bool> wanted_ = false;
    /// Read without the mutex by `show_progress`.
    std::atomic<std::shared_ptr<OpenFile>> file_;
    std::atomic<std::uint64_t> frames_not_shown_ = 0;

    std::mutex mutex_;
    std::condition_variable drained_;
    bool running_ = false;
    bool closes_with_run_ = false;
    /// Until `append` has thrown it.
    std::string failure_in_run_;
    /// Keeps an older count from being shown after a newer one.
    std::mutex show_mutex_;
    TaskThread thread_;
};

}  // namespace fccd
