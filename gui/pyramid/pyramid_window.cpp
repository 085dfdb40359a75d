#include "gui/pyramid/pyramid_window.h"

#include <QCheckBox>
#include <QDockWidget>
#include <QLabel>
#include <QPainter>
#include <QSpinBox>
#include <QStatusBar>
#include <cmath>

#include "gui/pyramid/filter_panel.h"
#include "gui/pyramid/volume_panes.h"
#include "gui/widgets/image_pane.h"
#include "gui/widgets/look.h"
#include "processing/mosaic/tile_map.h"

namespace fccd::gui {
namespace {

using mosaic::TileMap;

QRectF area_of(const TileMap::Tile& tile) {
    return {tile.x, tile.y, static_cast<double>(tile.columns), static_cast<double>(tile.rows)};
}

class PyramidWindow : public Window {
public:
    explicit PyramidWindow(const std::filesystem::path& path)
        : Window{"image", /*hosts_daemon=*/false},
          scene_{std::make_shared<ImageStore>(path, 512 * mebibyte)},
          map_{TileMap::parse(image().notes)} {
        scene_.cursor = per_axis([this](auto axis) { return image().shape.zyx()[axis] / 2; });
        add_stack_choice("Channel", image().shape.c, scene_.c);
        add_stack_choice("Time", image().shape.t, scene_.t);
        pane_->add_control(outlines_);
        outlines_->setObjectName("outlines");
        outlines_->setChecked(true);
        outlines_->setHidden(map_.tiles.empty());
        outlines_->setToolTip(
            "Orange tiles were only predicted. Red overlaps were not measured, or fit badly.");
        connect(outlines_, &QCheckBox::toggled, this, [this] { pane_->view().update(); });

        pane_->set_derived();
        pane_->reset_scale(ColourMap::grey, /*logarithmic=*/false);
        pane_->describe_place = [this](QPoint pixel) { return describe_place(pixel); };
        pane_->view().add_overlay(
            [this](QPainter& painter, const QTransform& transform) { paint_tiles(painter, transform); });
        add_image_actions(*pane_);
        statusBar()->addWidget(status_, 1);
        plane_.on_error = [this](const QString& text) { show_text(*status_, text, Alarm::major); };
        plane_.on_detail = [this](double scale) {
            pane_->set_caption(scale > 1 ? QString{"Shown at 1/%1 of full size"}.arg(scale) : "Full size");
        };
        plane_.show_overview = [this](Patch overview, QSize size) {
            pane_->set_overview(std::move(overview), size);
            // Only now, so that they do not hold up the first picture.
            if (std::exchange(others_due_, false) && volume_ != nullptr) {
                volume_->reload();
            }
        };
        if (image().shape.z > 1) {
            volume_ = new VolumePanes{scene_, *pane_, plane_, plane_.on_error};
        }
        setCentralWidget(volume_ != nullptr ? static_cast<QWidget*>(volume_) : pane_);
        const FilterActions actions{.preview =
                                        [this](Scene::Preview preview) {
                                            scene_.preview = std::move(preview);
                                            reload();
                                        },
                                    .open = [this](const QString& result) { open_file(result); }};
        filter_ = add_panel("Filter", make_filter_panel(path, scene_.store, actions));
        addDockWidget(Qt::RightDockWidgetArea, filter_);
        reload();
    }

    // Their threads must end while the scene is there.
    ~PyramidWindow() override { delete volume_; }
    PyramidWindow(const PyramidWindow&) = delete;
    PyramidWindow& operator=(const PyramidWindow&) = delete;

    [[nodiscard]] bool has_picture() const override { return plane_.has_picture(); }

protected:
    void size_panels() override {
        resizeDocks({filter_}, {fontMetrics().averageCharWidth() * 36}, Qt::Horizontal);
    }

private:
    [[nodiscard]] const ImageLayout& image() const { return scene_.store->layout(); }

    void add_stack_choice(const QString& name, std::size_t count, std::size_t& chosen) {
        if (count > 1) {
            auto* box = new QSpinBox;
            box->setObjectName(name);
            box->setPrefix(name + ' ');
            box->setMaximum(static_cast<int>(count) - 1);
            pane_->add_control(box);
            connect(box, &QSpinBox::valueChanged, this, [this, &chosen](int index) {
                chosen = static_cast<std::size_t>(index);
                reload();
            });
        }
    }

    void reload() {
        show_text(*status_, describe_image());
        others_due_ = true;
        plane_.reload(/*glimpse=*/!plane_.has_picture());
    }

    [[nodiscard]] QRectF overlap_of(const TileMap::Seam& seam) const {
        return area_of(map_.tiles[seam.first]) & area_of(map_.tiles[seam.second]);
    }

    void paint_tiles(QPainter& painter, const QTransform& transform) const {
        if (!outlines_->isChecked()) {
            return;
        }
        for (const TileMap::Seam& seam : map_.seams) {
            if (seam.weak()) {
                painter.fillRect(transform.mapRect(overlap_of(seam)), QColor{255, 40, 40, 80});
            }
        }
        for (const TileMap::Tile& tile : map_.tiles) {
            painter.setPen(tile.measured ? QPen{QColor{60, 170, 255, 150}} : QPen{series_colour(1), 2});
            painter.drawRect(transform.mapRect(area_of(tile)));
        }
    }

    [[nodiscard]] QString describe_place(QPoint pixel) const {
        const QString text = QString{"x %1, y %2"}.arg(pixel.x()).arg(pixel.y());
        for (const TileMap::Seam& seam : map_.seams) {
            if (seam.weak() && overlap_of(seam).contains(pixel)) {
                return text + " (weak seam: " +
                       (seam.rejection.empty() ? QString{"off by %1 px"}.arg(seam.residual_px, 0, 'f', 1)
                                               : qt(seam.rejection)) +
                       ')';
            }
        }
        const auto tile =
            std::ranges::find_if(map_.tiles, [&](const auto& each) { return area_of(each).contains(pixel); });
        return tile != map_.tiles.end() ? text + " in " + qt(tile->file) : text;
    }

    [[nodiscard]] QString describe_image() const {
        const Extent& shape = image().shape;
        QString text = shape.z > 1 ? QString{"%1x%2x%3 voxels"}.arg(shape.x).arg(shape.y).arg(shape.z)
                                   : QString{"%1x%2 pixels"}.arg(shape.x).arg(shape.y);
        if (const auto [depth, height, size] = image().voxel_um; shape.z > 1 && depth > 0 && size > 0) {
            text +=
                QString{" of %1x%2x%3 µm"}.arg(size, 0, 'g', 4).arg(height, 0, 'g', 4).arg(depth, 0, 'g', 4);
        } else if (size > 0) {
            text += QString{" of %1 µm"}.arg(size, 0, 'g', 4);
        }
        if (!map_.tiles.empty()) {
            text += QString{". %1 tiles, %2 only predicted (orange). %3 seams, %4 weak (red)"}
                        .arg(map_.tiles.size())
                        .arg(std::ranges::count(map_.tiles, false, &TileMap::Tile::measured))
                        .arg(map_.seams.size())
                        .arg(std::ranges::count_if(map_.seams, &TileMap::Seam::weak));
        }
        return scene_.preview ? text + ". Shown through the filter" : text;
    }

    Scene scene_;
    TileMap map_;
    ImagePane* pane_ = new ImagePane;
    Slice plane_{scene_, pane_->view(), /*across=*/2, /*down=*/1};
    /// Null unless there are several planes.
    VolumePanes* volume_ = nullptr;
    bool others_due_ = false;
    QDockWidget* filter_ = nullptr;
    QCheckBox* outlines_ = new QCheckBox{"Tiles"};
    QLabel* status_ = plain_label("image status");
};

}  // namespace

Window* make_pyramid_window(const std::filesystem::path& path) {
    return new PyramidWindow{path};
}

}  // namespace fccd::gui
