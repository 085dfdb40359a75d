#include "processing/io/store/image_store.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>
#include <random>

#include "processing/io/store/pyramid_writer.h"
#include "tests/support/scratch_folder.h"

namespace fccd {
namespace {

using Random = std::mt19937;

Image window_of(const Image& image, std::size_t left, std::size_t top, std::size_t columns,
                std::size_t rows) {
    Image window{columns, rows};
    for (std::size_t i = 0; i < columns * rows; ++i) {
        window.values.push_back(image.at(left + i % columns, top + i / columns));
    }
    return window;
}

/// The mean of the pixels that exist, rounded half to even.
Image plainly_halved(const Image& image) {
    Image half{(image.columns + 1) / 2, (image.rows + 1) / 2};
    for (std::size_t y = 0; y < image.rows; y += 2) {
        for (std::size_t x = 0; x < image.columns; x += 2) {
            const auto block =
                window_of(image, x, y, std::min(2UL, image.columns - x), std::min(2UL, image.rows - y))
                    .values;
            half.values.push_back(
                std::nearbyint(std::reduce(block.begin(), block.end()) / static_cast<float>(block.size())));
        }
    }
    return half;
}

/// Writes random planes, with their chunks in a random order.
std::vector<Image> write_random(const PyramidPlan& plan, Random& random) {
    const Extent& shape = plan.layout.shape;
    std::vector<Image> planes(shape.planes(), {shape.x, shape.y, std::vector<float>(shape.x * shape.y)});
    for (Image& plane : planes) {
        std::ranges::generate(plane.values, [&] {
            return static_cast<float>(random() % (plan.layout.type == SampleType::u8 ? 256 : 65536));
        });
    }
    const Extent grid = plan.levels[0].grid();
    std::vector<std::size_t> order(grid.samples());
    std::ranges::generate(order, [next = 0UL]() mutable { return next++; });
    std::ranges::shuffle(order, random);
    PyramidWriter writer{plan};
    for (const std::size_t index : order) {
        const ChunkId id{0, grid.place_at(index)};
        const auto [columns, rows] = plan.size_of(id);
        const std::size_t side = plan.options.chunk_side;
        Buffer encoded;
        plan.encode(
            id,
            window_of(planes[index / (grid.x * grid.y)], side * id.place.x, side * id.place.y, columns, rows),
            encoded);
        writer.consume(encoded.bytes());
    }
    writer.finish();
    return planes;
}

TEST(ImageStore, ReadsBackAnyWindowOfAnyLevelWhateverTheOrderOfWriting) {
    const test::ScratchFolder folder;
    Random random{7};  // NOLINT(bugprone-random-generator-seed)
    for (int trial = 0; trial < 18; ++trial) {
        const ImageLayout layout{
            trial % 2 == 0 ? SampleType::u8 : SampleType::u16,
            {1 + random() % 2, 1 + random() % 2, 1 + random() % 2, 1 + random() % 70, 1 + random() % 70},
            {0, 0.5, 0.25},
            {},
            "a \"note\" <&>"};
        const OutputOptions options{folder / (trial % 3 == 0 ? "x.ome.tif" : "x.zarr"), true, trial % 3 == 1,
                                    trial < 12, 16};
        std::vector<Image> planes = write_random({layout, options}, random);

        ImageStore store{options.path, 2048};
        ASSERT_EQ(store.layout().shape, layout.shape);
        EXPECT_EQ(store.layout().voxel_um, layout.voxel_um);
        EXPECT_EQ(store.layout().notes, layout.notes);
        for (std::size_t level = 0; level < store.levels().size(); ++level) {
            for (std::size_t index = 0; Image& plane : planes) {
                Extent corner =
                    Extent{layout.shape.t, layout.shape.c, layout.shape.z, 1, 1}.place_at(index++);
                corner.x = random() % plane.columns;
                corner.y = random() % plane.rows;
                const Image expected =
                    window_of(plane, corner.x, corner.y, plane.columns - corner.x, plane.rows - corner.y);
                ASSERT_EQ(store.read(level, corner, expected.columns, expected.rows).values, expected.values)
                    << trial;
                plane = plainly_halved(plane);
            }
        }
        EXPECT_LE(std::max(store.levels().back().shape.x, store.levels().back().shape.y), 16U);
    }
}

/// The mean of the voxels that exist, rounded half to even.
Voxels plainly_shrunk(const Voxels& voxels, const Index3& factors) {
    const Voxels small{SampleType::f32, voxels.box.cells(factors)};
    small.box.for_each([&](const Index3& place) {
        const Box3 from = Box3::of_cell(place, factors) & voxels.box;
        float sum = 0;
        from.for_each([&](const Index3& at) { sum += *voxels.view().at<float>(at[0], at[1], at[2]); });
        *small.span().at<float>(place[0], place[1], place[2]) =
            std::nearbyint(sum / static_cast<float>(from.voxels()));
    });
    return small;
}

TEST(ImageStore, ReadsBackAnyBoxOfAVolumeWhoseLevelsTendToCubes) {
    const test::ScratchFolder folder;
    Random random{3};  // NOLINT(bugprone-random-generator-seed)
    for (std::size_t trial = 0; trial < 8; ++trial) {
        PyramidPlan plan{
            {.shape{1, 1, 1 + random() % 70, 40 + random() % 40, 1 + random() % 70}, .voxel_um{5, 2, 2}},
            {.path = folder / "x.zarr", .overwrite = true, .chunk_side = 16, .volume = true}};
        Voxels expected{SampleType::f32, plan.levels[0].box()};
        std::ranges::generate(view_as<float>(std::span{expected.bytes}),
                              [&] { return static_cast<float>(random() % 65536); });
        PyramidWriter writer{plan, trial * 1000};
        plan.shared_folder = trial % 2 == 0 ? writer.shared_folder() : "";
        const Index3 block = per_axis(
            [&](auto i) { return plan.levels[0].chunk.zyx()[i] * static_cast<int>(1 + random() % 3); });
        expected.box.cells(block).for_each([&](const Index3& place) {
            Buffer encoded;
            plan.encode_block(
                {}, Voxels{SampleType::u16, expected.view().part(Box3::of_cell(place, block))}.view(),
                encoded);
            writer.consume(encoded.bytes());
        });
        writer.finish();

        ImageStore store{plan.options.path, mebibyte};
        EXPECT_EQ(store.levels().back().grid().samples(), 1U);
        for (std::size_t level = 0; level < store.levels().size(); ++level) {
            const Voxels read =
                store.read({level}, expected.box.moved({0, -2, 0}).grown({1, 0, 2}), SampleType::f32);
            read.box.for_each([&](const Index3& at) {
                const Index3 near =
                    per_axis([&](auto i) { return std::clamp(at[i], 0L, expected.box.high[i] - 1); });
                ASSERT_EQ(*read.view().at<float>(at[0], at[1], at[2]),
                          *expected.view().at<float>(near[0], near[1], near[2]));
            });
            EXPECT_EQ(store.levels()[level].scale[1], 1U << level);
            expected = plainly_shrunk(expected, {level == 0 ? 1 : 2, 2, 2});
        }
    }
}

TEST(ImageStore, KeepsTheChunksThatWereUsedLast) {
    const test::ScratchFolder folder;
    Random random{1};  // NOLINT(bugprone-random-generator-seed)
    write_random({{SampleType::u8, {1, 1, 1, 16, 48}}, {.path = folder / "x.zarr", .chunk_side = 16}},
                 random);
    ImageStore store{folder / "x.zarr", 2UL * 16 * 16};
    for (const std::size_t x : {0, 1, 0, 2, 0}) {
        std::ignore = store.chunk({0, {.x = x}});
    }
    EXPECT_EQ(store.chunk_reads(), 3U);
    store.prefetch({{0, {.x = 1}}});
    while (store.chunk_reads() < 4) {
        std::this_thread::yield();
    }
    std::ignore = store.chunk({0, {.x = 1}});
    EXPECT_EQ(store.chunk_reads(), 4U);
}

TEST(PyramidWriter, LeavesNothingAndReplacesNothingUnlessItIsFinished) {
    const test::ScratchFolder folder;
    Random random{1};  // NOLINT(bugprone-random-generator-seed)
    for (const char* name : {"x.zarr", "x.tif"}) {
        const PyramidPlan plan{{SampleType::u8, {1, 1, 1, 9, 9}}, {.path = folder / name, .overwrite = true}};
        const std::vector<Image> planes = write_random(plan, random);
        EXPECT_THROW(PyramidWriter{plan}.finish(), Error);
        EXPECT_EQ((ImageStore{folder / name, 0}.read(0, {}, 9, 9).values), planes[0].values);
    }
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator{folder / ""}), 2);
    std::filesystem::create_directory(folder / "precious.zarr");
    std::ofstream{folder / "precious.zarr/notes.txt"} << "mine";
    EXPECT_THROW((OutputOptions{folder / "precious.zarr", true}.check_name()), InputError);
}

TEST(Samples, AreRoundedHalfToEvenAndClamped) {
    const std::array values{0.5F, 1.5F, 2.5F, -3.0F, 65535.5F, 1e30F, NAN};
    std::array<std::uint16_t, values.size()> stored{};
    store_samples(values, SampleType::u16, std::as_writable_bytes(std::span{stored}));
    EXPECT_THAT(stored, testing::ElementsAre(0, 2, 2, 0, 65535, 65535, 0));
}

}  // namespace
}  // namespace fccd
