#include "gui/pyramid/volume_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "processing/core/parallel.h"
#include "processing/render/ray_caster.h"

namespace fccd::gui {

struct VolumeView::Copy {
    render::Grid grid;
    render::Block block;
    Limits usual_window;
    /// Of the box at full size.
    render::Grid full;
    double shrinkage;
    bool is_last;
};

namespace {

/// The most voxels of each copy.
constexpr std::array<std::size_t, 4> copy_sizes{1U << 14U, 1U << 21U, 1U << 24U, 1U << 27U};
constexpr std::size_t most_dragged = copy_sizes[2];
constexpr render::View first_view{.azimuth_degrees = 30, .elevation_degrees = 20};

/// The finest with steps of powers of two that is small enough, its cells as near to cubes as may be.
Lattice lattice_for(const Box3& box, const render::Triple& voxel, std::size_t most_voxels) {
    Lattice lattice{.corner = per_axis([&](auto axis) { return static_cast<double>(box.low[axis]); }),
                    .count = box.sizes()};
    for (double side = std::ranges::min(voxel); Box3{{}, lattice.count}.voxels() > most_voxels;) {
        side *= 2;
        lattice.step = per_axis([&](auto axis) {
            return std::exp2(std::floor(std::log2(std::max(1.0, 1.001 * side / voxel[axis]))));
        });
        lattice.count = per_axis([&](auto axis) {
            return static_cast<std::ptrdiff_t>(
                std::ceil(static_cast<double>(box.size(axis)) / lattice.step[axis]));
        });
    }
    return lattice;
}

Limits usual_window(const Voxels& voxels) {
    std::vector<float> values(8192);
    const std::size_t bytes = sample_bytes(voxels.type);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t voxel =
            i * 2654435761U % voxels.box.voxels();  // a prime, so that it falls in with no side
        convert_samples(voxels.type, std::span{voxels.bytes}.subspan(voxel * bytes, bytes), {&values[i], 1});
    }
    return robust_limits(values);
}

}  // namespace

VolumeView::VolumeView() : view_{first_view} {
    setObjectName("volume");
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(120, 100);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setToolTip("Drag to turn, scroll to zoom, double-click to start again");
    loading_.on_error = drawing_.on_error = [this](const QString& text) {
        placeholder_ = text;
        update();
        on_error(text);
    };
}

void VolumeView::load(const Scene& scene, const Box3& box) {
    ImageLayout layout = scene.store->layout();
    layout.shape = Extent::of(1, 1, box.sizes());
    const render::Grid full = render::Grid::of(layout);
    const SampleType type = scene.preview ? SampleType::f32 : render::Brick::type_for(layout.type);
    const std::size_t most = scene.preview ? most_dragged : copy_sizes.back();
    copies_.clear();
    picture_ = {};
    redraw();
    loading_.start([=, this](const StopFlag& overtaken, const LatestJob::Show& show) {
        bool is_last = false;
        for (const auto* size = copy_sizes.begin(); !is_last && !overtaken; ++size) {
            const Lattice lattice = lattice_for(box, full.voxel, *size);
            is_last = lattice.count == lattice_for(box, full.voxel, most).count;
            const Voxels voxels = scene.sample(lattice, type, overtaken);
            if (overtaken) {
                return;
            }
            const render::Grid grid{
                lattice.count, per_axis([&](auto axis) { return full.voxel[axis] * lattice.step[axis]; }),
                full.extent};
            const auto copy = std::make_shared<const Copy>(grid, render::Block{voxels.box, voxels.view()},
                                                           usual_window(voxels), full,
                                                           std::ranges::max(lattice.step), is_last);
            show([this, copy] {
                copies_.push_back(copy);
                redraw(/*coarse_first=*/false);
            });
        }
    });
}

void VolumeView::set_look(const Look& look) {
    if (std::exchange(look_, look) != look) {
        redraw();
    }
}

VolumeView::Picture VolumeView::draw(const Copy& copy, Limits usual, const render::View& view,
                                     const Look& look, const StopFlag* stop) {
    const render::Camera camera{copy.grid, view};
    const double opacity = std::min(1.0, look.density * copy.full.usual_opacity());
    const render::Shading shading{look.maximum,
                                  render::Transfer::ramp(look.map, look.window.value_or(usual), opacity),
                                  std::ranges::min(copy.full.voxel)};
    const render::Canvas canvas = cast_rays(copy.block, camera, shading, usable_cores(), stop);
    const Limits window =
        look.window || !look.maximum ? look.window.value_or(usual) : robust_limits(canvas.values);
    const std::vector<Colour> colours = canvas.colours(camera, look.map, window);
    const QSize size{static_cast<int>(view.columns), static_cast<int>(view.rows)};
    Picture picture{
        QImage{colours.front().data(), size.width(), size.height(), 3L * size.width(), QImage::Format_RGB888}
            .convertToFormat(QImage::Format_RGB32)};
    for (std::size_t corner = 0; corner < picture.corners.size(); ++corner) {
        const auto [column, row] = camera.pixel_of(per_axis([&](auto axis) {
            return ((corner >> axis & 1U) != 0 ? copy.grid.extent[axis] / copy.grid.voxel[axis] : 0) - 0.5;
        }));
        picture.corners.at(corner) = {(column + 0.5) / size.width(), (row + 0.5) / size.height()};
    }
    picture.caption =
        QString{"Azimuth %1°, elevation %2°. %3%4"}
            .arg(qRound(view.azimuth_degrees))
            .arg(qRound(view.elevation_degrees))
            .arg(copy.shrinkage > 1 ? QString{"1/%1 of full size"}.arg(copy.shrinkage) : "Full size",
                 copy.is_last && stop != nullptr ? "" : "…");
    return picture;
}

void VolumeView::redraw(bool coarse_first) {
    if (copies_.empty()) {
        drawing_.start([](const StopFlag& /*overtaken*/, const LatestJob::Show& /*show*/) {});
        update();
        return;
    }
    const QSize pixels = size() * devicePixelRatioF();
    view_.columns = static_cast<std::size_t>(std::max(pixels.width(), 2));
    view_.rows = static_cast<std::size_t>(std::max(pixels.height(), 2));
    const auto small = *std::ranges::find_if(copies_.rbegin(), copies_.rend(), [](const auto& copy) {
        return copy->block.box().voxels() <= most_dragged;
    });
    const bool quick = grip_ || picture_.image.isNull() || (coarse_first && small != copies_.back());
    drawing_.start([this, quick, small, finest = copies_.back(), view = view_, look = look_,
                    dragging = grip_.has_value()](const StopFlag& overtaken, const LatestJob::Show& show) {
        const auto take = [this](const Picture& picture) {
            return [this, picture] {
                picture_ = copies_.empty() ? Picture{} : picture;
                update();
                on_picture(picture_.caption);
            };
        };
        render::View half = view;
        half.columns /= 2;
        half.rows /= 2;
        // Finished and shown even if overtaken, or a steady drag would show nothing.
        if (quick) {
            QMetaObject::invokeMethod(this, take(draw(*small, finest->usual_window, half, look, nullptr)));
        }
        if (!dragging) {
            show(take(draw(*finest, finest->usual_window, view, look, &overtaken)));
        }
    });
}

void VolumeView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter{this};
    if (picture_.image.isNull()) {
        painter.fillRect(rect(), palette().base());
        painter.drawText(rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, placeholder_);
        return;
    }
    painter.drawImage(rect(), picture_.image);
    painter.setRenderHint(QPainter::Antialiasing);
    const auto place_of = [this](std::size_t corner) {
        return QPointF{picture_.corners.at(corner).x() * width(), picture_.corners.at(corner).y() * height()};
    };
    for (std::size_t corner = 0; corner < picture_.corners.size(); ++corner) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (const std::size_t other = corner | 1U << axis; other != corner) {
                painter.setPen(QColor{255, 255, 255, corner == 0 ? 170 : 60});
                painter.drawLine(place_of(corner), place_of(other));
                painter.drawText(place_of(other) + QPointF{3, -3},
                                 corner == 0 ? QString{"zyx"}.mid(static_cast<int>(axis), 1) : "");
            }
        }
    }
}

void VolumeView::resizeEvent(QResizeEvent* /*event*/) {
    redraw();
}

void VolumeView::wheelEvent(QWheelEvent* event) {
    view_.zoom = std::clamp(view_.zoom * std::pow(1.2, event->angleDelta().y() / 120.0), 0.5, 50.0);
    redraw();
}

void VolumeView::mousePressEvent(QMouseEvent* event) {
    grip_ = event->position();
}

void VolumeView::mouseMoveEvent(QMouseEvent* event) {
    if (grip_) {
        const QPointF turn = (event->position() - *grip_) * 0.4;
        grip_ = event->position();
        view_.azimuth_degrees = std::remainder(view_.azimuth_degrees + turn.x(), 360);
        view_.elevation_degrees = std::clamp(view_.elevation_degrees + turn.y(), -90.0, 90.0);
        redraw();
    }
}

void VolumeView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grip_.reset();
    redraw(/*coarse_first=*/false);
}

void VolumeView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    view_ = first_view;
    redraw();
}

}  // namespace fccd::gui
