// The expected values follow from the equations of ray casting.

#include <gmock/gmock.h>

#include <random>

#include "processing/render/ray_caster.h"
#include "tests/support/simd_targets.h"

namespace fccd::render {
namespace {

class Rendering : public test::OnEveryTarget {};
INSTANTIATE_TEST_SUITE_P(Simd, Rendering, test::simd_targets(), test::target_name);

template <typename T>
Voxels make_volume(SampleType type, const Index3& shape, const auto& value_at) {
    const Voxels voxels{type, {{}, shape}};
    voxels.box.for_each(
        [&](const Index3& at) { *voxels.span().at<T>(at[0], at[1], at[2]) = static_cast<T>(value_at(at)); });
    return voxels;
}

Grid grid_of(const Voxels& voxels, const Triple& voxel_um = {}) {
    return Grid::of({.shape = Extent::of(1, 1, voxels.box.sizes()), .voxel_um = voxel_um});
}

/// A pixel for each voxel of a plane.
View on_voxels(const Grid& grid, double azimuth = 0) {
    View view{static_cast<std::size_t>(grid.shape[2]), static_cast<std::size_t>(grid.shape[1]), azimuth};
    view.zoom = view.pixel_for(grid.extent) / grid.voxel[2];
    return view;
}

TEST_P(Rendering, AUniformSlabIsAsOpaqueAsItsStepsSay) {
    const Voxels slab =
        make_volume<std::uint16_t>(SampleType::u16, {60, 9, 7}, [](const Index3&) { return 500; });
    const Grid grid = grid_of(slab);
    for (const auto& [opacity, step] : {std::pair{0.02, 1.0}, {0.02, 0.25}, {0.03, 3.0}, {0.9, 0.05}}) {
        View view = on_voxels(grid);
        view.step = step;
        const Camera camera{grid, view};
        const Shading shading{.transfer = Transfer::parse(
                                  std::format("0:#000000:0,1000:#ff0066:{}", std::min(2 * opacity, 1.0))),
                              .opacity_length = 20};
        const Canvas canvas = cast_rays({slab.box, slab.view()}, camera, shading);
        const double alpha = 1 - std::pow(1 - std::min(opacity, 0.5), step / 20);
        const double expected = 1 - std::pow(1 - alpha, 60 / step);
        EXPECT_THAT(canvas.plane(3, camera).values,
                    testing::Each(testing::FloatNear(static_cast<float>(expected), 1e-4F)))
            << step;
        EXPECT_NEAR(canvas.plane(2, camera).at(3, 4), expected * 0.2, 1e-4);
    }
}

TEST_P(Rendering, ATransferFunctionOfAnyLengthIsLinearBetweenItsPoints) {
    const Voxels values =
        make_volume<float>(SampleType::f32, {1, 4, 400}, [](const Index3& at) { return at[2]; });
    const Grid grid = grid_of(values);
    View view = on_voxels(grid);
    view.step = 1;
    const Camera camera{grid, view};
    std::mt19937 random{3};
    const auto any = [&] { return std::uniform_real_distribution{0.1F, 0.9F}(random); };
    for (Transfer transfer; transfer.points.size() < Transfer::most_points;) {
        std::vector<Transfer::Point>& points = transfer.points;
        points.push_back(
            {(points.empty() ? 0 : points.back().value) + 15 * any(), {any(), any(), any(), any()}});
        const Image red =
            cast_rays({values.box, values.view()}, camera, {.transfer = transfer}).plane(0, camera);
        for (std::size_t x = 0; x < red.columns; ++x) {
            const auto value = static_cast<float>(x);
            const auto above = std::ranges::upper_bound(points, value, {}, &Transfer::Point::value);
            const Transfer::Point& low = above == points.begin() ? *above : *std::prev(above);
            const Transfer::Point& high = above == points.end() ? low : *above;
            const float share = &low == &high ? 0 : (value - low.value) / (high.value - low.value);
            const float expected =
                std::lerp(low.look[0], high.look[0], share) * std::lerp(low.look[3], high.look[3], share);
            ASSERT_NEAR(red.at(x, 1), expected, 1e-4) << points.size() << " points, at " << x;
        }
    }
}

TEST_P(Rendering, TheMaximumAlongZIsTheProjection) {
    std::mt19937 random{3};
    const Index3 shape{53, 50, 101};
    for (const Voxels& volume :
         {make_volume<std::uint16_t>(SampleType::u16, shape, [&](const Index3&) { return random(); }),
          make_volume<float>(SampleType::f32, shape,
                             [&](const Index3&) { return -static_cast<float>(random() % 9999); })}) {
        const Voxels floats{SampleType::f32, volume.view()};
        std::vector<float> projection(shape[1] * shape[2], -INFINITY);
        volume.box.for_each([&](const Index3& at) {
            float& most = projection[at[1] * shape[2] + at[2]];
            most = std::max(most, *floats.view().at<float>(at[0], at[1], at[2]));
        });
        const Grid grid = grid_of(volume, {5, 2, 2});
        const Camera camera{grid, on_voxels(grid)};
        EXPECT_EQ(cast_rays({volume.box, volume.view()}, camera, {.maximum = true}).plane(0, camera).values,
                  projection);
    }
}

TEST_P(Rendering, WhatIsNearerHidesWhatIsBehind) {
    const Voxels volume = make_volume<std::uint8_t>(SampleType::u8, {120, 4, 4},
                                                    [](const Index3& at) { return at[0] < 60 ? 100 : 200; });
    const Shading shading{.transfer = Transfer::parse("100:#ff0000:1,200:#0000ff:1")};
    for (const auto& [azimuth, colour] : {std::pair{0.0, Colour{255, 0, 0}}, {180.0, Colour{0, 0, 255}}}) {
        const Camera camera{grid_of(volume), on_voxels(grid_of(volume), azimuth)};
        EXPECT_THAT(cast_rays({volume.box, volume.view()}, camera, shading).colours(camera, {}, {}),
                    testing::Each(colour));
    }
}

TEST_P(Rendering, NeitherBlocksNorThreadsChangeThePicture) {
    std::mt19937 random{11};
    const Voxels volume = make_volume<std::uint16_t>(SampleType::u16, {100, 97, 110},
                                                     [&](const Index3&) { return random() % 1000; });
    const Block whole{volume.box, volume.view()};
    std::uniform_real_distribution angle{-90.0, 90.0};
    for (int round = 0; round < 6; ++round) {
        const Camera camera{
            grid_of(volume, {1.5, 1, 1}),
            {61, 47, round < 2 ? 90.0 * round : 2 * angle(random), round < 2 ? 0 : angle(random), 1.4}};
        const Shading shading{round == 5, Transfer::ramp(ColourMap::viridis, {200, 900}, 0.05)};
        std::vector<Canvas> parts;
        for (const Index3& place : camera.front_to_back(whole.cells())) {
            parts.push_back(
                cast_rays({Box3::of_cell(place, Brick::sides) & volume.box, volume.view()}, camera, shading));
        }
        while (parts.size() > 1) {
            const std::size_t first = random() % (parts.size() - 1);
            parts[first] = Canvas::merge(std::array<const Canvas*, 2>{&parts[first], &parts[first + 1]});
            parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(first) + 1);
        }
        const Canvas expected = cast_rays(whole, camera, shading, /*threads=*/3);
        for (std::size_t plane = 0; plane < expected.planes(); ++plane) {
            EXPECT_THAT(parts[0].plane(plane, camera).values,
                        testing::Pointwise(testing::NanSensitiveFloatNear(1e-4F),
                                           expected.plane(plane, camera).values));
        }
    }
}

}  // namespace
}  // namespace fccd::render
