#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <memory>
#include <vector>

#include "daemon/acquisition/frame_store.h"
#include "processing/fastccd/run_file.h"

namespace fccd {

/// A file name that sorts by time, as in dark_2025-01-31T120000Z_250.h5.
[[nodiscard]] std::string timed_name(std::string_view prefix, double timestamp, std::string_view suffix);

struct StorageOptions {
    std::filesystem::path path;
    bool overwrite = false;
    /// A live run takes the name from an older file at its first whole frame. A replay, which can be run
    /// again, leaves the older file alone until the new one is done.
    bool live = false;
    /// With either of these, the files are `path` with _00001, _00002 and so on before its extension.
    std::uint64_t roll_frames = 0;
    std::uint64_t roll_bytes = 0;
    std::size_t queue_bytes = 32 * mebibyte;

    /// The files that the run would replace. Throws InputError if it may not.
    [[nodiscard]] std::vector<std::filesystem::path> check_names() const;
};

/// The files of one run: when they roll over, are committed, are synced and get their names.
class RunStorage : public FrameStore {
public:
    /// Gives the books as they stand, for a commit.
    using Books = std::function<Counters()>;

    /// Creates the first file.
    RunStorage(StorageOptions options, RunDescription description, Books books);

    void append(const FrameForms& forms) override;
    /// Call often. Twice a second it makes the frames so far readable, and checks that the file is still
    /// there.
    void commit_if_due() override;

    /// Closes the last file and waits until it is on the disk.
    void close(bool complete, const std::string& reason);
    /// Removes the unfinished file, and leaves any that it would have replaced.
    void discard();

    /// Whether the present file has yet to take its name from an older one.
    [[nodiscard]] bool would_replace_a_file() const { return output_->working_path() != output_->path(); }
    [[nodiscard]] const RunDescription& description() const { return description_; }
    [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }
    /// Of the closed files.
    [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
    /// Thread-safe.
    [[nodiscard]] ChunkPipeline::Load load() const { return pipeline_.load(); }
    /// Frames that would survive a kill. Thread-safe.
    [[nodiscard]] std::uint64_t flushed_frames() const { return flushed_frames_; }

private:
    [[nodiscard]] std::filesystem::path next_path() const;
    void open_next();
    void close_current(const RunState& state);
    void sync_in_background();

    StorageOptions options_;
    RunDescription description_;
    Books books_;
    std::vector<std::filesystem::path> older_files_;
    std::vector<std::filesystem::path> files_;
    std::uint64_t size_bytes_ = 0;
    std::uint64_t frames_ = 0;
    std::atomic<std::uint64_t> flushed_frames_ = 0;

    ChunkPipeline pipeline_;
    std::unique_ptr<OutputFile> output_;
    std::unique_ptr<RunFile> file_;
    std::uint64_t uncached_bytes_ = 0;
    std::future<void> sync_;
    std::uint64_t bytes_in_file_ = 0;
    std::chrono::steady_clock::time_point next_commit_;
};

}  // namespace fccd
