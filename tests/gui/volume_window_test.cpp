#include <QCheckBox>
#include <QSettings>

#include "gui/pyramid/volume_view.h"
#include "processing/io/store/image_store.h"
#include "processing/io/store/pyramid_writer.h"
#include "tests/gui/driver.h"

namespace fccd::test {
namespace {

using testing::HasSubstr;

constexpr Index3 shape{40, 90, 120};

/// Each voxel tells where it is. They are twice as deep as they are wide.
void write_volume(const std::filesystem::path& path) {
    const Voxels voxels{SampleType::f32, {{}, shape}};
    voxels.box.for_each([&](const Index3& at) {
        *voxels.span().at<float>(at[0], at[1], at[2]) =
            static_cast<float>(100'000 * at[0] + 1000 * at[1] + at[2]);
    });
    const PyramidPlan plan{{.type = voxels.type, .shape = Extent::of(1, 1, shape), .voxel_um{2, 1, 1}},
                           {.path = path, .chunk_side = 32, .volume = true}};
    PyramidWriter writer{plan};
    Buffer encoded;
    plan.encode_block({}, voxels.view(), encoded);
    writer.consume(encoded.bytes());
    writer.finish();
    QSettings{}.clear();
}

void wait_for_value(const Driver& driver, const QString& view_name, QPointF place, const std::string& text) {
    auto& view = driver.find<gui::ImageView>(view_name);
    wait_until([&] {
        QTest::mouseMove(&view, QPoint{1, 1});
        QTest::mouseMove(&view, view.transform().map(place).toPoint());
        return driver.text(view_name == "image" ? "cursor" : view_name + " cursor") == text;
    });
}

TEST(VolumeWindow, ItsThreeSlicesMeetInTheVoxelThatIsClicked) {
    const ScratchFolder folder;
    write_volume(folder / "x.zarr");
    const Driver driver{{.file = folder / "x.zarr"}};
    wait_for_value(driver, "image", {7.5, 11.5}, "x 7, y 11: 2011007");
    wait_for_value(driver, "side", {7, 11.5}, "x 60, y 11, z 3: 311060");
    wait_for_value(driver, "front", {100.5, 61}, "x 100, y 45, z 30: 3045100");

    auto& front = driver.find<gui::ImageView>("front");
    QTest::mouseClick(&front, Qt::LeftButton, {}, front.transform().map(QPointF{100.5, 61}).toPoint());
    wait_for_value(driver, "image", {7.5, 11.5}, "x 7, y 11: 3011007");
    wait_for_value(driver, "side", {7, 11.5}, "x 100, y 11, z 3: 311100");
}

TEST(VolumeWindow, TheVolumeIsRefinedAndTurnsWithADrag) {
    const ScratchFolder folder;
    write_volume(folder / "x.zarr");
    const Driver driver{{.file = folder / "x.zarr"}};
    wait_until([&] { return driver.text("volume caption") == "Azimuth 30°, elevation 20°. Full size"; });
    auto& volume = driver.find<gui::VolumeView>("volume");
    const auto centre = [&] {
        return volume.grab().toImage().pixelColor(volume.rect().center() + QPoint{3, 9}).value();
    };
    const int from_the_dark_side = centre();
    drag(volume, {0, 100}, {375, 50});
    wait_until([&] { return driver.text("volume caption") == "Azimuth 180°, elevation 0°. Full size"; });
    EXPECT_GT(centre(), from_the_dark_side + 40);
}

TEST(VolumeWindow, AFilterIsPreviewedAndThenRunOnEverything) {
    const ScratchFolder folder;
    write_volume(folder / "x.zarr");
    const Driver driver{{.file = folder / "x.zarr"}};
    driver.type("op", "blur");
    wait_until([&] { return driver.text("filter problem").contains("blur"); });
    driver.type("op", "maximum");
    driver.type("radius", "1,2,3");
    driver.find<QCheckBox>("preview").click();
    wait_for_value(driver, "image", {7.5, 11.5}, "x 7, y 11: 2113010");
    wait_for_value(driver, "side", {79, 11.5}, "x 60, y 11, z 39: 3913063");
    EXPECT_THAT(driver.text("image status"), HasSubstr("through the filter"));

    name_next_file(folder / "y.zarr");
    driver.click("filter all");
    wait_until([&] { return std::filesystem::exists(folder / "y.zarr"); });
    const Voxels corner = ImageStore{folder / "y.zarr", 0}.read({}, {{}, {1, 1, 1}}, SampleType::f32);
    EXPECT_EQ(*corner.view().at<float>(0, 0, 0), 102003);
}

}  // namespace
}  // namespace fccd::test
