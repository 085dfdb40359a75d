// Times the stages on one core beside the paper's method, and prints a JSON object for each case.
// With the argument "baseline" it times only the paper's method on the standard frame.

#include "processing/fastccd/kernels.h"

#include <hwy/targets.h>

#include <algorithm>
#include <print>

#include "processing/fastccd/dark_stage.h"
#include "processing/fastccd/reduction_stage.h"
#include "tools/bench/paper_method.h"
#include "tools/emulator/camera.h"

namespace fccd {
namespace {

using Clock = std::chrono::steady_clock;

/// Several times any last-level cache, so that frames come from memory.
constexpr std::size_t working_set_bytes = 512 * mebibyte;
constexpr double sigma = 4;

/// Keeps the emulator's frames as the items that a stage takes.
class ItemOutput : public PacketOutput {
public:
    explicit ItemOutput(const FrameFormat& format) : format_{format} {}

    bool advance_to(std::chrono::nanoseconds /*time*/) override { return true; }
    void send(std::span<const std::byte> datagram) override {
        if (items.empty() || items.back().size() == format_.item_bytes()) {
            const FrameHeader header{.index = items.size()};
            items.emplace_back().resize(format_.item_bytes());
            items.back().clear();
            items.back().append(bytes_of(header));
        }
        items.back().append(datagram.subspan(packet_header_bytes));
    }
    void finish() override {}

    std::vector<Buffer> items;

private:
    FrameFormat format_;
};

std::vector<Buffer> emulate(const Geometry& geometry, std::string_view scene, double occupancy,
                            std::size_t frames = 0) {
    const FrameFormat format{geometry};
    Settings settings{"emulate"};
    settings.set("geometry", geometry.text());
    settings.set("scene", scene);
    settings.set("occupancy", std::to_string(occupancy));
    ItemOutput output{format};
    EmulatedCamera{settings}.run({frames > 0 ? frames : working_set_bytes / format.item_bytes(), {}}, output,
                                 StopFlag{false});
    return std::move(output.items);
}

Dark measure_dark(const Geometry& geometry) {
    DarkStage stage{geometry};
    Buffer ignored;
    for (Buffer& item : emulate(geometry, "dark", 0, 100)) {
        stage.process(item.bytes(), ignored);
    }
    return {
        geometry, {dark_images(geometry, stage.take_sums(0))}, std::vector<std::uint32_t>(geometry.pixels())};
}

/// The median of five passes over the items.
double frames_per_second(std::vector<Buffer>& items, const auto& process) {
    std::array<double, 5> rates{};
    for (double& rate : rates) {
        const auto start = Clock::now();
        std::ranges::for_each(items, process);
        rate =
            static_cast<double>(items.size()) / std::chrono::duration<double>{Clock::now() - start}.count();
    }
    std::ranges::sort(rates);
    return rates[rates.size() / 2];
}

void time_stage(std::string_view name, Stage& stage, std::vector<Buffer>& items, const auto& check) {
    constexpr std::int64_t avx2_or_better = 2 * HWY_AVX2 - 1;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        if ((target & avx2_or_better) != 0 && kernels::simd_target() == hwy::TargetName(target)) {
            Buffer result;
            const double rate = frames_per_second(items, [&](Buffer& item) {
                result.clear();
                stage.process(item.bytes(), result);
            });
            check(result);
            std::println(R"({{"case": "{}", "method": "{}", "fps": {:.0f}}})", name, kernels::simd_target(),
                         rate);
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

void time_reduction(const Geometry& geometry, double occupancy, bool baseline_only) {
    const std::string name = std::format("{}, {:g}% kept", geometry.text(), 100 * occupancy);
    const Dark dark = measure_dark(geometry);
    std::vector<Buffer> items = emulate(geometry, "hits", occupancy);

    PaperMethod paper{dark, sigma};
    std::size_t kept = 0;
    const double baseline = frames_per_second(
        items, [&](Buffer& item) { kept = paper.reduce(pixel_words(item.bytes(), geometry).data()); });
    std::println(R"({{"case": "{}", "method": "baseline", "fps": {:.0f}}})", name, baseline);
    if (baseline_only) {
        return;
    }
    Buffer copy;
    std::println(R"({{"case": "{}", "method": "memcpy", "fps": {:.0f}}})", name,
                 frames_per_second(items, [&](Buffer& item) {
                     copy.clear();
                     copy.append(item.bytes());
                 }));
    ReductionStage stage{geometry, {.sigma = sigma}, &dark};
    time_stage(name, stage, items, [kept](const Buffer& result) {
        if (from_bytes<ReductionHeader>(result.bytes()).events != kept) {
            throw Error{"the reduction and the baseline disagree"};
        }
    });
}

void time_darks(const Geometry& geometry) {
    std::vector<Buffer> items = emulate(geometry, "dark", 0);
    DarkStage stage{geometry};
    time_stage("darks, " + geometry.text(), stage, items, [](const Buffer& /*result*/) {});
}

}  // namespace
}  // namespace fccd

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a benchmark may simply abort
    using namespace fccd;
    const bool baseline_only = argc > 1 && std::string_view{argv[1]} == "baseline";
    time_reduction({960, 960}, 0.125, baseline_only);
    if (!baseline_only) {
        time_reduction({960, 92}, 0.125, false);
        time_reduction({1152, 2000}, 0.125, false);
        time_reduction({960, 960}, 0.01, false);
        time_darks({960, 92});
        time_darks({960, 960});
    }
}
