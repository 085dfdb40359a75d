#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "processing/fastccd/baseline_watch.h"
#include "processing/fastccd/counters.h"
#include "processing/fastccd/frame.h"

namespace fccd {

enum class Storage : std::uint8_t { sparse, dense, raw };

[[nodiscard]] std::string_view name_of(Storage storage);
[[nodiscard]] Storage storage_named(std::string_view name);

/// One frame as a run file holds it: a view of memory that belongs to whoever made it.
struct ReducedFrame {
    std::uint64_t number = 0;
    /// Seconds since 1970.
    double timestamp = 0;
    FrameStatus status = FrameStatus::missing;
    std::span<const PacketRange> gaps{};

    /// The kept pixels of a sparse run.
    std::span<const std::uint32_t> index{};
    std::span<const std::uint16_t> intensity{};
    /// The image of a dense run.
    std::span<const float> dense{};
    /// The image of a raw run, or the occasional snapshot of a sparse one.
    std::span<const std::uint16_t> raw{};
    /// Pixels whose value is in doubt, with their raw words. Those with the bad bit are unknown.
    std::span<const std::uint32_t> flagged_index{};
    std::span<const std::uint16_t> flagged_word{};

    [[nodiscard]] std::size_t size_bytes() const;
};

/// One frame in each storage that it was reduced to. The others have its number, time and status only.
struct FrameForms {
    std::array<ReducedFrame, 3> forms;

    [[nodiscard]] ReducedFrame& operator[](Storage storage) {
        return forms.at(static_cast<std::size_t>(storage));
    }
    [[nodiscard]] const ReducedFrame& operator[](Storage storage) const {
        return forms.at(static_cast<std::size_t>(storage));
    }

    [[nodiscard]] static FrameForms missing(std::uint64_t number, double timestamp) {
        const ReducedFrame frame{.number = number, .timestamp = timestamp};
        return {{frame, frame, frame}};
    }
};

/// Starts each form of a reduced frame. The arrays follow, widest first so that each is aligned:
/// dense, index, flagged_index, intensity, flagged_word, raw.
struct ReductionHeader {
    FrameHeader frame{};
    Storage storage = Storage::sparse;
    /// From the start of this header to where that of another form of the frame may start.
    std::size_t size_bytes = sizeof(ReductionHeader);
    Counters counters{};
    std::optional<BaselineShift> baseline{};
    std::size_t dense_pixels = 0;
    std::size_t events = 0;
    std::size_t flagged = 0;
    std::size_t raw_pixels = 0;
};

/// A view of `result`, whose gaps are kept in `gaps`.
[[nodiscard]] ReducedFrame view_reduction(std::span<const std::byte> result, std::vector<PacketRange>& gaps);

}  // namespace fccd
