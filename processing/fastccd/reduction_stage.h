#pragma once

#include <optional>
#include <vector>

#include "processing/core/settings.h"
#include "processing/core/stage.h"
#include "processing/fastccd/baseline_watch.h"
#include "processing/fastccd/calibration.h"
#include "processing/fastccd/kernels.h"
#include "processing/fastccd/reduced_frame.h"

namespace fccd {

struct ReductionOptions {
    Storage storage = Storage::sparse;
    double sigma = 4;
    std::array<std::int32_t, pixel_word::ranges> multipliers{1, 4, 8};
    /// A sparse run keeps the raw image of one frame in this many. 0 keeps none.
    std::uint64_t snapshot_every = 0;

    /// From the settings of `fccd replay` or `fccd acquire`.
    [[nodiscard]] static ReductionOptions from(const Settings& settings);
    bool operator==(const ReductionOptions&) const = default;
};

/// Turns a frame item into the form that `view_reduction` reads, and appends that to the result.
class ReductionStage : public Stage {
public:
    /// `dark` may be null for raw storage only.
    ReductionStage(const Geometry& geometry, const ReductionOptions& options, const Dark* dark);

    void process(std::span<std::byte> item, Buffer& result) override;
    /// The kept pixels of a descrambled image of raw words. Valid until the next call.
    [[nodiscard]] ReducedFrame sparsify(std::span<const std::uint16_t> image);

private:
    using Words = std::span<const std::uint16_t>;

    void append_sparse(Words words, decltype(&kernels::sparsify) kernel, const Calibration& calibration,
                       ReductionHeader& header, Buffer& result);
    void append_dense(Words words, const Calibration& calibration, ReductionHeader& header, Buffer& result);
    void append_raw(Words words, ReductionHeader& header, Buffer& result);
    /// Corrects the raw words that the kernel left among the values. Returns how many pixels remain.
    std::size_t correct_kept(const Calibration& calibration, std::span<std::uint32_t> index,
                             std::span<std::uint16_t> value, Counters& counters);
    void flag(std::size_t pixel, std::uint16_t word, const Calibration::Correction& correction);

    Geometry geometry_;
    ReductionOptions options_;
    std::optional<Calibration> calibration_;
    std::optional<BaselineWatch> baseline_watch_;

    // Scratch, sized for a frame in which every pixel is kept.
    Buffer index_;
    Buffer value_;
    Buffer image_result_;
    std::vector<std::uint32_t> flagged_index_;
    std::vector<std::uint16_t> flagged_word_;
    std::vector<PacketRange> gaps_;
};

}  // namespace fccd
