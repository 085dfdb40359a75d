#include "gui/pyramid/pyramid_window.h"

#include <QCheckBox>
#include <QLabel>
#include <QPainter>
#include <QSpinBox>
#include <QStatusBar>
#include <cmath>

#include "gui/pyramid/patch_loader.h"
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
          loader_{path},
          map_{TileMap::parse(loader_.layout().notes)} {
        const Extent& shape = loader_.layout().shape;
        whole_ = {0, 0, static_cast<int>(shape.x), static_cast<int>(shape.y)};
        add_plane_choice("Channel", &Extent::c);
        add_plane_choice("Z", &Extent::z);
        add_plane_choice("Time", &Extent::t);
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
        pane_->view().set_placeholder("Reading…");
        pane_->view().add_overlay(
            [this](QPainter& painter, const QTransform& transform) { paint_tiles(painter, transform); });
        pane_->view().on_move = [this] { load_detail(); };
        setCentralWidget(pane_);
        add_image_actions(*pane_);
        statusBar()->addWidget(status_, 1);
        status_->setText(describe_image());
        loader_.on_error = [this](const QString& text) {
            show_text(*status_, text, Alarm::major);
            pane_->view().set_placeholder(text);
        };
        load_overview();
    }

    [[nodiscard]] bool has_picture() const override { return has_overview_; }

private:
    void add_plane_choice(const QString& name, std::size_t Extent::* axis) {
        if (const std::size_t count = loader_.layout().shape.*axis; count > 1) {
            auto* box = new QSpinBox;
            box->setObjectName(name);
            box->setPrefix(name + ' ');
            box->setMaximum(static_cast<int>(count) - 1);
            pane_->add_control(box);
            connect(box, &QSpinBox::valueChanged, this, [this, axis](int index) {
                plane_.*axis = static_cast<std::size_t>(index);
                load_overview();
            });
        }
    }

    /// It gives the contrast, and stands in wherever the detail has not come yet.
    void load_overview() {
        has_overview_ = false;
        loader_.load(plane_, whole_, std::max(whole_.width(), whole_.height()) / 400.0,
                     [this](Patch overview) {
                         pane_->set_overview(std::move(overview), whole_.size());
                         has_overview_ = true;
                         load_detail();
                     });
    }

    void load_detail() {
        const ImageView& view = pane_->view();
        const QRect seen = view.transform().inverted().mapRect(QRectF{view.rect()}).toAlignedRect() & whole_;
        if (has_overview_ && !seen.isEmpty()) {
            loader_.load(plane_, seen, 1 / (view.transform().m11() * devicePixelRatioF()),
                         [this](Patch detail) {
                             pane_->set_caption(detail.scale > 1
                                                    ? QString{"Shown at 1/%1 of full size"}.arg(detail.scale)
                                                    : "Full size");
                             pane_->view().set_detail(std::move(detail));
                         });
        }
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
        QString text = QString{"%1x%2 pixels"}.arg(whole_.width()).arg(whole_.height());
        if (const double size = loader_.layout().voxel_um.back(); size > 0) {
            text += QString{" of %1 µm"}.arg(size, 0, 'g', 4);
        }
        if (!map_.tiles.empty()) {
            text += QString{". %1 tiles, %2 only predicted (orange). %3 seams, %4 weak (red)"}
                        .arg(map_.tiles.size())
                        .arg(std::ranges::count(map_.tiles, false, &TileMap::Tile::measured))
                        .arg(map_.seams.size())
                        .arg(std::ranges::count_if(map_.seams, &TileMap::Seam::weak));
        }
        return text;
    }

    PatchLoader loader_;
    TileMap map_;
    QRect whole_;
    Extent plane_;
    bool has_overview_ = false;
    ImagePane* pane_ = new ImagePane;
    QCheckBox* outlines_ = new QCheckBox{"Tiles"};
    QLabel* status_ = plain_label("image status");
};

}  // namespace

Window* make_pyramid_window(const std::filesystem::path& path) {
    return new PyramidWindow{path};
}

}  // namespace fccd::gui
