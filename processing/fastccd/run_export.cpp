#include "processing/fastccd/run_export.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "processing/core/error.h"
#include "processing/fastccd/run_file.h"
#include "processing/io/png_writer.h"
#include "processing/io/tiff_writer.h"

namespace fccd {
namespace {

constexpr float unknown = std::numeric_limits<float>::quiet_NaN();

ReducedFrame read_unless_stopped(RunReader& run, std::uint64_t index, const StopFlag& stop) {
    if (stop) {
        throw Error{"stopped on request; nothing was written"};
    }
    return run.read(index);
}

void rewrite(RunReader& run, Storage storage, OutputFile& output, const StopFlag& stop) {
    RunDescription description = run.description();
    description.storage = storage;
    ChunkPipeline pipeline{32 * mebibyte};
    RunFile file{output, pipeline, description};
    std::vector<float> scratch;
    for (std::uint64_t index = 0; index < run.frames(); ++index) {
        ReducedFrame frame = read_unless_stopped(run, index, stop);
        if (storage != run.storage()) {
            frame.dense = run.values_of(frame, scratch);
        }
        file.append(frame);
    }
    RunState state = run.state();
    if (state.end_reason.empty()) {
        state.end_reason = "copied from a file that had not been closed";
    }
    file.close(state);
    output.finish();
}

void require_frames(const RunReader& run, const OutputFile& output) {
    if (run.frames() == 0) {
        throw InputError{"the run has no frames to put in {}", output.path().string()};
    }
}

}  // namespace

void export_copy(RunReader& run, OutputFile& output, const StopFlag& stop) {
    rewrite(run, run.storage(), output, stop);
}

void export_dense(RunReader& run, OutputFile& output, const StopFlag& stop) {
    rewrite(run, run.storage() == Storage::raw ? Storage::raw : Storage::dense, output, stop);
}

void export_tiff(RunReader& run, OutputFile& output, const StopFlag& stop) {
    require_frames(run, output);
    const Geometry& geometry = run.geometry();
    const bool raw = run.storage() == Storage::raw;
    {
        TiffWriter tiff{output, static_cast<std::uint32_t>(geometry.columns()),
                        static_cast<std::uint32_t>(geometry.rows()),
                        run.frames() * geometry.pixels() * (raw ? sizeof(std::uint16_t) : sizeof(float))};
        std::vector<float> scratch;
        for (std::uint64_t index = 0; index < run.frames(); ++index) {
            if (const ReducedFrame frame = read_unless_stopped(run, index, stop); raw) {
                tiff.add_page(frame.raw);
            } else {
                tiff.add_page(run.values_of(frame, scratch));
            }
        }
    }
    output.finish();
}

void export_png(RunReader& run, OutputFile& output, const StopFlag& stop) {
    require_frames(run, output);
    std::vector<double> sum(run.geometry().pixels());
    std::vector<std::uint32_t> samples(sum.size());
    std::vector<float> scratch;
    for (std::uint64_t index = 0; index < run.frames(); ++index) {
        const auto values = run.values_of(read_unless_stopped(run, index, stop), scratch);
        for (std::size_t pixel = 0; pixel < sum.size(); ++pixel) {
            const bool known = !std::isnan(values[pixel]);
            sum[pixel] += known ? values[pixel] : 0;
            samples[pixel] += known ? 1 : 0;
        }
    }
    std::vector<float> mean(sum.size());
    std::ranges::transform(sum, samples, mean.begin(), [](double total, std::uint32_t count) {
        return count > 0 ? static_cast<float>(total / count) : unknown;
    });
    write_png(output, mean, run.geometry().columns());
    output.finish();
}

}  // namespace fccd
