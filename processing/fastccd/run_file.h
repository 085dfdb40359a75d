#pragma once

#include <memory>

#include "processing/fastccd/run_description.h"
#include "processing/io/chunk_pipeline.h"
#include "processing/io/output_file.h"

namespace fccd {

/// Writes one run file, which other processes can read meanwhile. docs/file-format.md has the layout.
///
/// One thread at a time uses it. The writing itself happens on the pipeline's threads.
class RunFile {
public:
    /// Writes everything but the frames. `pipeline` must be idle, and serve no other file until `close`.
    RunFile(const OutputFile& output, ChunkPipeline& pipeline, const RunDescription& description);
    /// Without `close`, the file stays as the last commit left it.
    ~RunFile();
    RunFile(const RunFile&) = delete;
    RunFile& operator=(const RunFile&) = delete;

    /// Throws, with the file unharmed, if the disk could not take both this frame and the closing of the
    /// file.
    void append(const ReducedFrame& frame);

    /// Queues what makes the frames so far readable, even after a kill. The frame and event totals that
    /// are stored are this file's own.
    void commit(const RunState& state);
    /// Commits, waits for the writes and closes the file.
    void close(const RunState& state);

    /// Frames and events in this file.
    [[nodiscard]] const Counters& totals() const { return totals_; }

private:
    struct Datasets;

    void reserve_room(std::uint64_t bytes);

    const OutputFile& output_;
    ChunkPipeline& pipeline_;
    std::unique_ptr<Datasets> datasets_;
    Counters totals_;
    /// What may still be appended before the disk has to be asked again.
    std::uint64_t known_room_bytes_ = 0;
};

}  // namespace fccd
