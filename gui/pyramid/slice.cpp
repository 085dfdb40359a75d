#include "gui/pyramid/slice.h"

#include <cmath>

#include "processing/render/camera.h"

namespace fccd::gui {
namespace {

constexpr double glimpse_side = 48;
constexpr double overview_side = 400;

}  // namespace

Slice::Slice(const Scene& scene, ImageView& view, std::size_t across, std::size_t down)
    : show_overview{[&view](Patch patch, QSize size) { view.set_overview(std::move(patch), size); }},
      scene_{scene},
      view_{view},
      across_{across},
      down_{down} {
    const render::Grid grid = render::Grid::of(scene.store->layout());
    if (normal() != 0) {
        const double shorter = std::min(grid.voxel[across], grid.voxel[down]);
        stretch_ = per_axis([&](auto axis) { return std::min(grid.voxel[axis] / shorter, 100.0); });
    }
    const auto pixels = [&](std::size_t axis) {
        return qRound(static_cast<double>(grid.shape[axis]) * stretch_[axis]);
    };
    whole_ = {0, 0, pixels(across), pixels(down)};
    view.set_placeholder("Reading…");
    view.on_move = [this] { load_detail(); };
    job_.on_error = [this](const QString& text) {
        if (overview_due_) {
            show_overview({}, {0, 0});  // or the last plane would pass for this one
        }
        view_.set_placeholder(text);
        on_error(text);
    };
}

void Slice::reload(bool glimpse) {
    overview_due_ = true;
    job_.start([this, glimpse, scene = scene_](const StopFlag& overtaken, const LatestJob::Show& show) {
        const double longer = std::max(whole_.width(), whole_.height());
        if (glimpse && longer > overview_side) {
            show([this, patch = read(scene, whole_, longer / glimpse_side, overtaken)] {
                show_overview(patch, whole_.size());
                has_picture_ = true;
            });
        }
        show([this, patch = read(scene, whole_, longer / overview_side, overtaken)] {
            show_overview(patch, whole_.size());
            has_picture_ = true;
            overview_due_ = false;
            load_detail();
        });
    });
}

QRect Slice::seen() const {
    return view_.transform().inverted().mapRect(QRectF{view_.rect()}).toAlignedRect() & whole_;
}

void Slice::load_detail() {
    if (overview_due_ || seen().isEmpty()) {
        return;
    }
    const double step = 1 / (view_.transform().m11() * view_.devicePixelRatioF());
    job_.start(
        [this, step, area = seen(), scene = scene_](const StopFlag& overtaken, const LatestJob::Show& show) {
            show([this, patch = read(scene, area, step, overtaken)] {
                view_.set_detail(patch);
                on_detail(patch.scale);
            });
        });
}

Patch Slice::read(const Scene& scene, QRect area, double step, const StopFlag& stop) const {
    // A power of two, so that its pixels are those of a level.
    const int scale = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(step, 1.0))));
    const QRect cells{QPoint{area.left() / scale, area.top() / scale},
                      QPoint{area.right() / scale, area.bottom() / scale}};
    Lattice lattice{.corner = per_axis([&](auto axis) { return static_cast<double>(scene.cursor[axis]); }),
                    .count{1, 1, 1}};
    for (const auto& [axis, first, count] :
         {std::tuple{across_, cells.left(), cells.width()}, {down_, cells.top(), cells.height()}}) {
        lattice.step[axis] = scale / stretch_[axis];
        lattice.corner[axis] = first * lattice.step[axis];
        lattice.count[axis] = count;
    }
    const Voxels voxels = scene.sample(lattice, SampleType::f32, stop);
    const auto values = view_as<const float>(std::span{voxels.bytes});
    auto image = std::make_shared<Image>(cells.width(), cells.height(),
                                         std::vector<float>{values.begin(), values.end()});
    for (std::size_t i = 0; across_ < down_ && i < values.size(); ++i) {
        image->values[i] = values[i % image->columns * image->rows + i / image->columns];
    }
    return {image, cells.topLeft() * scale, static_cast<double>(scale)};
}

Index3 Slice::voxel_at(QPoint pixel) const {
    Index3 voxel = scene_.cursor;
    for (const auto& [axis, place] : {std::pair{across_, pixel.x()}, {down_, pixel.y()}}) {
        voxel[axis] = std::min(static_cast<std::ptrdiff_t>((place + 0.5) / stretch_[axis]),
                               scene_.store->layout().shape.zyx()[axis] - 1);
    }
    return voxel;
}

QPointF Slice::place_of(const Index3& voxel) const {
    const auto centre = [&](std::size_t axis) {
        return (static_cast<double>(voxel[axis]) + 0.5) * stretch_[axis];
    };
    return {centre(across_), centre(down_)};
}

Box3 Slice::crop(Box3 box) const {
    if (const QRect area = seen(); !overview_due_ && !area.isEmpty()) {
        for (const std::size_t axis : {across_, down_}) {
            box.low[axis] = voxel_at(area.topLeft())[axis];
            box.high[axis] = voxel_at(area.bottomRight())[axis] + 1;
        }
    }
    return box;
}

}  // namespace fccd::gui
