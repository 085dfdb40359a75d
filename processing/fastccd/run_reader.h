#pragma once

#include <filesystem>
#include <memory>

#include "processing/fastccd/run_description.h"

namespace fccd {

/// Reads a run file as it stood when opened, also one that is being written or whose writer was killed.
/// Throws InputError, naming the file, for whatever is damaged in it.
class RunReader {
public:
    explicit RunReader(std::filesystem::path path);
    ~RunReader();
    RunReader(const RunReader&) = delete;
    RunReader& operator=(const RunReader&) = delete;

    /// Takes in what has been written since. If it throws, the reader may only be refreshed or destroyed.
    void refresh();

    /// False for other HDF5 files, such as a dark.
    [[nodiscard]] static bool is_run_file(const std::filesystem::path& path);

    [[nodiscard]] const Geometry& geometry() const;
    [[nodiscard]] Storage storage() const;
    [[nodiscard]] NamedValues parameters() const;
    /// Also reads the dark and threshold images.
    [[nodiscard]] RunDescription description() const;
    /// Its frame and event totals are those of the frames that can be read.
    [[nodiscard]] const RunState& state() const { return state_; }
    [[nodiscard]] std::uint64_t frames() const { return state_.counters.frames_expected; }
    [[nodiscard]] double timestamp(std::uint64_t frame_index) const;

    /// Valid until the next call.
    [[nodiscard]] ReducedFrame read(std::uint64_t frame_index);
    /// Any frame of this run as an image, NaN where unknown. It is made in `scratch` unless the frame holds
    /// one.
    [[nodiscard]] std::span<const float> values_of(const ReducedFrame& frame,
                                                   std::vector<float>& scratch) const;

private:
    struct Datasets;

    std::filesystem::path path_;
    std::unique_ptr<Datasets> datasets_;
    RunState state_;
};

}  // namespace fccd
