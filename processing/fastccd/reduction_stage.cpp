#include "processing/fastccd/reduction_stage.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace fccd {
namespace {

constexpr std::uint64_t frames_per_baseline_check = 16;

template <typename T>
std::span<T> extend(Buffer& buffer, std::size_t count) {
    const std::size_t end = buffer.size();
    buffer.resize(end + count * sizeof(T));
    return view_as<T>(buffer.bytes().subspan(end));
}

template <typename Range>
void append(Buffer& buffer, const Range& values) {
    buffer.append(std::as_bytes(std::span{values}));
}

}  // namespace

ReductionOptions ReductionOptions::from(const Settings& settings) {
    return {.storage = storage_named(settings.text("storage")),
            .sigma = settings.real("sigma"),
            .multipliers{1, static_cast<std::int32_t>(settings.integer("multiplier_x4")),
                         static_cast<std::int32_t>(settings.integer("multiplier_x8"))},
            .snapshot_every = settings.count("snapshot_every")};
}

ReductionStage::ReductionStage(const Geometry& geometry, const ReductionOptions& options, const Dark* dark)
    : geometry_{geometry}, options_{options} {
    if (options.storage == Storage::raw) {
        return;
    }
    calibration_.emplace(*dark, options.sigma, options.multipliers);
    baseline_watch_.emplace(*dark);
    extend<std::uint32_t>(index_, geometry.pixels() + kernels::sparsify_slack);
    extend<std::uint16_t>(value_, geometry.pixels() + kernels::sparsify_slack);
}

void ReductionStage::process(std::span<std::byte> item, Buffer& result) {
    ReductionHeader header{.frame = from_bytes<FrameHeader>(item), .storage = options_.storage};
    const Words words = pixel_words(item, geometry_);
    header.frame.list_gaps(gaps_);
    flagged_index_.clear();
    flagged_word_.clear();
    const std::size_t start = result.size();
    result.resize(start + sizeof header);

    if (!calibration_) {
        append_raw(words, header, result);
    } else if (options_.storage == Storage::dense) {
        append_dense(words, *calibration_, header, result);
    } else {
        append_sparse(words, kernels::sparsify, *calibration_, header, result);
        // The last frame of each span, so that a short run is not swollen by a snapshot.
        if (options_.snapshot_every > 0 && (header.frame.index + 1) % options_.snapshot_every == 0) {
            append_raw(words, header, result);
        }
    }
    if (baseline_watch_ && gaps_.empty() && header.frame.index % frames_per_baseline_check == 0) {
        header.baseline = baseline_watch_->check(words);
        header.counters.baseline_alarms = header.baseline ? 1 : 0;
    }
    header.flagged = flagged_index_.size();
    result.resize((result.size() + alignof(ReductionHeader) - 1) / alignof(ReductionHeader) *
                  alignof(ReductionHeader));
    header.size_bytes = result.size() - start;
    std::ranges::copy(bytes_of(header), result.bytes().subspan(start).begin());
}

ReducedFrame ReductionStage::sparsify(std::span<const std::uint16_t> image) {
    if (!calibration_) {
        throw InputError{"raw storage keeps every pixel, so there is nothing to reduce. Leave it out"};
    }
    ReductionHeader header;
    flagged_index_.clear();
    flagged_word_.clear();
    image_result_.resize(sizeof header);
    append_sparse(image, kernels::sparsify_image, *calibration_, header, image_result_);
    header.flagged = flagged_index_.size();
    std::ranges::copy(bytes_of(header), image_result_.bytes().begin());
    return view_reduction(image_result_.bytes(), gaps_);
}

void ReductionStage::append_sparse(Words words, decltype(&kernels::sparsify) kernel,
                                   const Calibration& calibration, ReductionHeader& header, Buffer& result) {
    const auto index = view_as<std::uint32_t>(index_.bytes());
    const auto value = view_as<std::uint16_t>(value_.bytes());
    const auto kept = kernel(geometry_, words, calibration.threshold(), calibration.level(), index, value);
    const std::size_t top =
        correct_kept(calibration, index.first(kept.top), value.first(kept.top), header.counters);
    const std::size_t bottom =
        correct_kept(calibration, index.last(kept.bottom), value.last(kept.bottom), header.counters);

    append(result, index.first(top));
    append(result, index.last(kept.bottom).first(bottom));
    append(result, flagged_index_);
    append(result, value.first(top));
    append(result, value.last(kept.bottom).first(bottom));
    append(result, flagged_word_);
    header.events = top + bottom;
    header.counters.events = header.events;
    header.counters.frames_saturated = header.events > geometry_.pixels() / 3 ? 1 : 0;
}

std::size_t ReductionStage::correct_kept(const Calibration& calibration, std::span<std::uint32_t> index,
                                         std::span<std::uint16_t> value, Counters& counters) {
    bool any_dropped = false;
    kernels::for_each_flagged(value, [&](std::size_t i) {
        const std::uint16_t word = value[i];
        Calibration::Correction correction = calibration.correct(index[i], word, counters);
        const bool under_threshold = pixel_word::range_of(word) == 0 &&
                                     (word & pixel_word::adc_mask) < calibration.threshold()[index[i]];
        const std::int32_t exact = under_threshold ? 0 : correction.value.value_or(0);
        value[i] = static_cast<std::uint16_t>(std::clamp(exact, 0, 0xFFFF));
        if (std::cmp_not_equal(value[i], exact)) {
            ++counters.pixels_clamped;
            correction.keep_word = true;
        }
        flag(index[i], word, correction);
        any_dropped |= value[i] == 0;
    });
    if (!any_dropped) {
        return value.size();
    }
    std::size_t count = 0;
    for (std::size_t i = 0; i < value.size(); ++i) {
        index[count] = index[i];
        value[count] = value[i];
        count += value[i] != 0 ? 1 : 0;
    }
    return count;
}

void ReductionStage::append_dense(Words words, const Calibration& calibration, ReductionHeader& header,
                                  Buffer& result) {
    const auto image = view_as<std::uint16_t>(value_.bytes()).first(geometry_.pixels());
    const auto dense = extend<float>(result, image.size());
    kernels::descramble(geometry_, words, image);
    calibration.subtract(image, dense, header.counters,
                         [&](std::size_t pixel, const Calibration::Correction& correction) {
                             flag(pixel, image[pixel], correction);
                         });
    mark_gaps(geometry_, gaps_, dense, std::numeric_limits<float>::quiet_NaN());
    append(result, flagged_index_);
    append(result, flagged_word_);
    header.dense_pixels = image.size();
}

void ReductionStage::append_raw(Words words, ReductionHeader& header, Buffer& result) {
    const auto image = extend<std::uint16_t>(result, geometry_.pixels());
    kernels::descramble(geometry_, words, image);
    mark_gaps(geometry_, gaps_, image, pixel_word::bad_bit);
    header.raw_pixels = image.size();
}

void ReductionStage::flag(std::size_t pixel, std::uint16_t word, const Calibration::Correction& correction) {
    if (correction.keep_word) {
        flagged_index_.push_back(static_cast<std::uint32_t>(pixel));
        flagged_word_.push_back(correction.value ? word : word | pixel_word::bad_bit);
    }
}

}  // namespace fccd
