#pragma once

#include <functional>
#include <span>

#include "processing/core/buffer.h"
#include "processing/features/lbp/logic.h"

namespace fccd::features::lbp {

using TakeRow = std::function<void(std::span<const std::uint32_t> patterns)>;

/// Gives `take` what `pattern_at` would give, row after row.
void find_patterns(const Circle& circle, const Grey<std::uint8_t>& image, AlignedVector<double>& scratch,
                   const TakeRow& take);
void find_patterns(const Circle& circle, const Grey<float>& image, AlignedVector<double>& scratch,
                   const TakeRow& take);

}  // namespace fccd::features::lbp
