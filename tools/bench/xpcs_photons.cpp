// Counts the photons in a file of 960x960 float images, once for each SIMD target from AVX2 up, and prints
// the target, the milliseconds a frame and the clusters found.

#include <hwy/targets.h>

#include <algorithm>
#include <chrono>
#include <print>

#include "processing/core/buffer.h"
#include "processing/core/text.h"
#include "processing/xpcs/photons.h"

namespace fccd::xpcs {
namespace {

void time_counting(std::span<const float> images, const char* target) {
    constexpr Shape shape{960, 960};
    const std::size_t frames = images.size() / shape.pixels();
    PhotonCounter counter{shape, {.seed{30, 200}, .sum{80, 120}, .spread{0, 100}, .both_ties = true}};
    std::array<double, 5> times{};
    std::size_t clusters = 0;
    for (double& time : times) {
        clusters = 0;
        const auto start = std::chrono::steady_clock::now();
        for (std::size_t frame = 0; frame < frames; ++frame) {
            clusters += counter.clusters(images.subspan(frame * shape.pixels(), shape.pixels())).size();
        }
        time = std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
    }
    std::ranges::sort(times);
    std::println("{} {} {}", target, times[2] / static_cast<double>(frames), clusters);
}

}  // namespace
}  // namespace fccd::xpcs

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a benchmark may end on an error
    const std::string bytes = fccd::read_file(argc > 1 ? argv[1] : "", 1024 * fccd::mebibyte);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        if (target <= HWY_AVX2) {
            hwy::SetSupportedTargetsForTest(target);
            fccd::xpcs::time_counting(fccd::view_as<const float>(std::span{bytes}), hwy::TargetName(target));
        }
    }
}
