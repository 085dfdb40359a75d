#pragma once

#include "processing/core/stage.h"
#include "processing/fastccd/run_reader.h"
#include "processing/io/output_file.h"
#include "processing/xpcs/frame_source.h"

/// The frame format of the Advanced Photon Source's XPCS beamline.
namespace fccd::xpcs {

/// Sparse or dense. Of a file that is cut off, the whole frames are kept, with a warning.
[[nodiscard]] std::unique_ptr<FrameSource> open_imm(const std::filesystem::path& path);

struct ImmExport {
    /// Missing or partial. The others keep their numbers.
    std::uint64_t frames_left_out = 0;
    /// Over 32767, which other readers take for negative.
    std::uint64_t pixels_clamped = 0;
};

/// Writes a sparse run as sparse IMM, and finishes `output`.
ImmExport export_imm(RunReader& run, OutputFile& output, const StopFlag& stop);

}  // namespace fccd::xpcs
