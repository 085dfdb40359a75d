#include <QSettings>
#include <fstream>

#include "processing/io/store/pyramid_writer.h"
#include "processing/mosaic/tile_map.h"
#include "tests/gui/driver.h"

namespace fccd::test {
namespace {

using testing::HasSubstr;

/// In two channels, each pixel tells where it is.
void write_image(const std::filesystem::path& path) {
    const mosaic::TileMap map{{{"a.tif", 0, 0, 1700, 2000, true}, {"b.tif", 1300, 0, 1700, 2000, false}},
                              {{0, 1, 0.1, NAN, "low score"}}};
    const PyramidPlan plan{{.type = SampleType::f32, .shape{1, 2, 1, 2000, 3000}, .notes = map.text()},
                           {.path = path, .compressed = false}};
    PyramidWriter writer{plan};
    const Extent grid = plan.levels[0].grid();
    for (std::size_t index = 0; index < grid.samples(); ++index) {
        const ChunkId id{0, grid.place_at(index)};
        const auto [columns, rows] = plan.size_of(id);
        Image pixels{columns, rows};
        for (std::size_t i = 0; i < columns * rows; ++i) {
            const std::size_t x = 512 * id.place.x + i % columns;
            const std::size_t y = 512 * id.place.y + i / columns;
            pixels.values.push_back(static_cast<float>(id.place.c == 0 ? x : y));
        }
        Buffer encoded;
        plan.encode(id, pixels, encoded);
        writer.consume(encoded.bytes());
    }
    writer.finish();
}

void point_at(const Driver& driver, QPointF place) {
    QTest::mouseMove(&driver.view(), QPoint{1, 1});
    QTest::mouseMove(&driver.view(), driver.view().transform().map(place).toPoint());
}

TEST(PyramidWindow, RefinesWhatIsInViewAndMarksWeakSeams) {
    const ScratchFolder folder;
    for (const char* name : {"x.ome.zarr", "x.ome.tif"}) {
        write_image(folder / name);
        const Driver driver{{.file = folder / name}};
        wait_until([&] { return driver.text("caption").starts_with("Shown at 1/"); });
        EXPECT_THAT(driver.text("image status"),
                    HasSubstr("2 tiles, 1 only predicted (orange). 1 seams, 1 weak"));
        const QColor seam =
            driver.view().grab().toImage().pixelColor(driver.view().transform().map(QPoint{1500, 900}));
        EXPECT_GT(seam.red(), seam.green() + 40);
        point_at(driver, {1500, 900});
        EXPECT_THAT(driver.text("cursor"), HasSubstr("weak seam: low score"));

        driver.view().zoom(30, driver.view().transform().map(QPointF{2561, 1537}));
        wait_until([&] { return driver.text("caption") == "Full size"; });
        point_at(driver, {2559.5, 1535.5});
        EXPECT_EQ(driver.text("cursor"), "x 2559, y 1535 in b.tif: 2559");
        driver.type("Channel", "1");
        wait_until([&] {
            point_at(driver, {2559.5, 1535.5});
            return driver.text("cursor") == "x 2559, y 1535 in b.tif: 1535";
        });
    }
}

TEST(PyramidWindow, NamesADamagedChunk) {
    const ScratchFolder folder;
    QSettings{}.clear();  // a remembered size could call for another level
    write_image(folder / "x.zarr");
    std::ofstream{folder / "x.zarr/1/0/0/1"} << "cut short";
    const Driver driver{{.file = folder / "x.zarr"}};
    wait_until([&] { return driver.text("image status").contains("x.zarr/1/0/0/1 is damaged"); });
    EXPECT_TRUE(driver.window->has_picture());
}

}  // namespace
}  // namespace fccd::test
