#pragma once

#include <filesystem>
#include <memory>

#include "processing/fastccd/reduced_frame.h"
#include "processing/xpcs/qmap.h"

namespace fccd::xpcs {

/// The frames of a file, in order. Their numbers ascend, and a number that is left out is a missing frame.
/// Throws InputError, naming the file, for whatever is damaged in it.
class FrameSource {
public:
    struct Description {
        Shape shape{};
        /// Not 0 for a bad pixel. Empty if the file does not say.
        std::vector<std::uint32_t> bad_pixels{};
        /// 0 if it is not known.
        double exposure_s = 0;
        /// Whether missing frames have their rows, so that a leap in the numbers starts another acquisition.
        bool lists_missing_frames = false;
        /// What the user should know about the file.
        std::vector<std::string> warnings{};
    };

    virtual ~FrameSource() = default;

    [[nodiscard]] virtual Description description() const = 0;
    /// How many can be read at present.
    [[nodiscard]] virtual std::uint64_t frames() const = 0;
    /// Whether they could be read only in part, because the run's writer has not closed it.
    [[nodiscard]] virtual bool unfinished() const { return false; }
    /// Takes in what has been written since. Returns whether more may still come.
    virtual bool refresh() { return false; }
    /// Valid until the next call.
    [[nodiscard]] virtual ReducedFrame read(std::uint64_t index) = 0;
};

/// An IMM file, or a sparse or dense run together with the files that it rolled over into.
[[nodiscard]] std::unique_ptr<FrameSource> open_frames(const std::filesystem::path& path);

}  // namespace fccd::xpcs
