#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "processing/fastccd/frame.h"

namespace fccd::test {

/// Runs each test once for every SIMD target that this processor has.
class OnEveryTarget : public testing::TestWithParam<std::int64_t> {
protected:
    void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
    void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

inline auto simd_targets() {
    return testing::ValuesIn(hwy::SupportedAndGeneratedTargets());
}

inline std::string target_name(const testing::TestParamInfo<std::int64_t>& info) {
    return hwy::TargetName(info.param);
}

/// The item for a frame with this descrambled image.
inline Buffer item_for(const Geometry& geometry, const std::vector<std::uint16_t>& image,
                       const FrameHeader& header = {}) {
    std::vector<std::uint16_t> words(flush_bytes / 2);
    for (std::size_t word = 0; word < geometry.pixels(); ++word) {
        words.push_back(std::byteswap(image[geometry.pixel_of_word(word)]));
    }
    Buffer item;
    item.append(bytes_of(header));
    item.append(std::as_bytes(std::span{words}));
    return item;
}

}  // namespace fccd::test
