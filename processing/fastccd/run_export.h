#pragma once

#include "processing/core/stage.h"
#include "processing/fastccd/run_reader.h"
#include "processing/io/output_file.h"

namespace fccd {

// Each of these finishes `output`, which therefore appears whole or not at all. In all of them an unknown
// pixel is NaN, or has the bad bit where the images are raw words.

/// A closed file with every frame that `run` can read.
void export_copy(RunReader& run, OutputFile& output, const StopFlag& stop);
/// As `export_copy`, with a sparse run's frames turned into images.
void export_dense(RunReader& run, OutputFile& output, const StopFlag& stop);
void export_tiff(RunReader& run, OutputFile& output, const StopFlag& stop);
/// A picture of each pixel's mean over the frames in which it is known.
void export_png(RunReader& run, OutputFile& output, const StopFlag& stop);

}  // namespace fccd
