// The commands' tests hold the CPU's vector code against scikit-image and OpenCV's points. These hold the
// other SIMD targets and the GPU's kernels, played by the host, against that code.
#include <random>

#include "processing/core/packing.h"
#include "processing/features/batch_stage.h"
#include "processing/features/built_in.h"
#include "processing/features/gpu/host_stream.h"
#include "processing/features/lbp/kernels.h"
#include "processing/io/png_writer.h"
#include "tests/support/simd_targets.h"

namespace fccd::features {
namespace {

using HostDevice = gpu::Pipeline<gpu::HostStream>;

/// Waves in steps, which give SURF its blobs and LBP its ties.
std::vector<std::uint8_t> make_pixels(int columns, int rows, unsigned seed) {
    std::mt19937 random{seed};
    std::vector<std::uint8_t> pixels;
    for (int y = 0; y < rows; ++y) {
        for (int x = 0; x < columns; ++x) {
            const double wave = std::sin(x * x / 400.0 + seed) * std::cos(y * y / 300.0 + x / 31.0) + 1;
            pixels.push_back(static_cast<int>(15 * wave) * 7 +
                             (y > rows / 2 ? static_cast<int>(random() % 40) : 0));
        }
    }
    return pixels;
}

Entry png_entry(int columns, int rows, unsigned seed) {
    std::vector<Colour> colours;
    for (const std::uint8_t pixel : make_pixels(columns, rows, seed)) {
        colours.push_back({pixel, pixel, pixel});
    }
    const std::vector<std::byte> file = encode_png(colours, columns);
    return {Entry::Form::member, std::to_string(seed), 0,
            std::string{std::string_view{view_as<const char>(std::span{file})}}};
}

std::vector<Record> run(std::vector<Extractor> back_ends, std::span<const Entry> entries) {
    Buffer item;
    for (const Entry& entry : entries) {
        packing::pack(entry, item);
    }
    Buffer result;
    BatchStage{std::move(back_ends)}.process(item.bytes(), result);
    std::vector<Record> records;
    for (std::span<const std::byte> rest = result.bytes(); !rest.empty();) {
        packing::unpack(rest, records.emplace_back());
    }
    return records;
}

class Features : public test::OnEveryTarget {
protected:
    template <typename Pixel>
    static void expect_each_pattern(const lbp::Circle& circle, const Grey<Pixel>& image) {
        AlignedVector<double> scratch;
        int y = 0;
        lbp::find_patterns(circle, image, scratch, [&](std::span<const std::uint32_t> row) {
            ASSERT_EQ(row.size(), image.columns);
            for (int x = 0; x < image.columns; ++x) {
                ASSERT_EQ(row[x], pattern_at(circle, image, x, y)) << x << ", " << y;
            }
            ++y;
        });
        EXPECT_EQ(y, image.rows);
    }

    static void expect_same_on_device(std::string_view name, const NamedValues& settings, auto make_on) {
        std::vector<Entry> entries;
        for (const auto& [columns, rows] :
             {std::pair{150, 97}, {1, 1}, {150, 97}, {9, 300}, {150, 97}, {255, 200}, {150, 97}, {31, 33}}) {
            entries.push_back(png_entry(columns, rows, entries.size()));
        }
        std::vector<Extractor> cpu;
        std::vector<Extractor> device;
        cpu.emplace_back(load_kinds(name), settings);
        device.emplace_back(load_kinds(name), settings, [&](const Kind& kind) {
            return make_on(std::make_unique<HostDevice>(0, /*slice_pixels=*/45000), kind.options(settings));
        });
        const std::vector<Record> expected = run(std::move(cpu), entries);
        const std::vector<Record> found = run(std::move(device), entries);
        ASSERT_EQ(found.size(), entries.size());
        EXPECT_FALSE(expected[0].values.back().empty());
        for (std::size_t i = 0; i < entries.size(); ++i) {
            EXPECT_EQ(found[i].values, expected[i].values) << i;
        }
    }
};

TEST_P(Features, VectorPatternsAreThoseOfEachPixel) {
    for (const auto& [points, radius] : {std::pair{8, 1.0}, {5, 0.7}, {12, 2.5}, {24, 9.0}}) {
        const lbp::Circle circle{points, radius, lbp::Method::uniform};
        for (const auto& [columns, rows] : {std::pair{1, 1}, {3, 40}, {32, 2}, {77, 41}}) {
            const std::vector<std::uint8_t> bytes = make_pixels(columns, rows, points);
            std::vector<float> values{bytes.begin(), bytes.end()};
            values[values.size() / 2] = NAN;
            expect_each_pattern(circle, Grey{bytes.data(), columns, rows});
            expect_each_pattern(circle, Grey<float>{values.data(), columns, rows});
        }
    }
}

TEST_P(Features, TheGpusKernelsCountTheSameCodes) {
    expect_same_on_device("lbp", {}, make_lbp_on);
    expect_same_on_device("lbp", {{"lbp_method", "ror"}, {"lbp_points", 12}, {"lbp_radius", 1.5}},
                          make_lbp_on);
}

#ifdef FCCD_SURF
TEST_P(Features, TheGpusKernelsFindTheSameFeatures) {
    expect_same_on_device("surf", {}, make_surf_on);
    expect_same_on_device("surf", {{"surf_points", 150}, {"surf_octaves", 5}}, make_surf_on);
}
#endif

INSTANTIATE_TEST_SUITE_P(Simd, Features, test::simd_targets(), test::target_name);

/// Signs each image. It stays on its first batch until both have begun, and the slow one until the other has
/// done all the rest.
class Signer : public plugin::Algorithm {
public:
    struct Shared {
        std::atomic<int> begun = 0;
        std::atomic<std::size_t> left = 0;
    };

    Signer(Shared& shared, std::size_t batch, bool slow) : shared_{shared}, batch_{batch}, slow_{slow} {}

    [[nodiscard]] std::vector<plugin::Output> outputs() const override { return {{"slow"}}; }
    [[nodiscard]] std::size_t batch_size() const override { return batch_; }

    void process(const plugin::Picture& /*picture*/, plugin::Results results) override {
        if (!std::exchange(begun_, true)) {
            ++shared_.begun;
            while (shared_.begun < 2 || (slow_ && shared_.left > batch_)) {
                std::this_thread::yield();
            }
        }
        results[0] = {slow_ ? 1.0 : 0.0};
        --shared_.left;
    }

private:
    Shared& shared_;
    std::size_t batch_;
    bool slow_;
    bool begun_ = false;
};

TEST(BothDevices, ImagesGoToWhicheverIsFreeAndStayInOrder) {
    constexpr std::size_t images = 40;
    std::vector<Entry> entries;
    while (entries.size() < images) {
        entries.push_back(png_entry(8, 8, entries.size()));
    }
    for (const std::size_t slow_batch : {1, 8}) {
        Signer::Shared shared{.left = images};
        std::vector<Extractor> back_ends;
        for (const std::size_t batch : {8, 1}) {
            back_ends.emplace_back(load_kinds("lbp"), NamedValues{}, [&](const Kind&) {
                return std::make_unique<Signer>(shared, batch, batch == slow_batch);
            });
        }
        const std::vector<Record> records = run(std::move(back_ends), entries);
        ASSERT_EQ(records.size(), images);
        double by_the_slow = 0;
        for (std::size_t i = 0; i < images; ++i) {
            EXPECT_EQ(records[i].name, entries[i].name);
            by_the_slow += records[i].values.back().at(0);
        }
        EXPECT_EQ(by_the_slow, slow_batch);
    }
}

}  // namespace
}  // namespace fccd::features
