#include "gui/pyramid/volume_panes.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QSlider>
#include <QSpinBox>
#include <QTimer>
#include <cmath>

#include "gui/pyramid/volume_view.h"
#include "gui/widgets/image_pane.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

/// A view under a row of controls, and over a line of text, as an image pane has them.
QWidget* make_pane(std::initializer_list<QWidget*> controls, QWidget* view, QLabel* text) {
    auto* pane = new QWidget;
    auto* row = new QHBoxLayout;
    for (QWidget* control : controls) {
        row->addWidget(control);
    }
    row->addStretch();
    auto* layout = new QVBoxLayout{pane};
    layout->setContentsMargins(4, 4, 4, 2);
    layout->setSpacing(4);
    layout->addLayout(row);
    layout->addWidget(view, 1);
    layout->addWidget(text);
    return pane;
}

QWidget* make_slice_pane(Slice& slice, const QString& name, QWidget* place, const QString& axes) {
    QLabel* text = plain_label(name + " cursor");
    slice.view().setObjectName(name);
    slice.view().on_hover = [&slice, text] {
        const std::optional<QPoint> pixel = slice.view().hovered();
        const Index3 voxel = slice.voxel_at(pixel.value_or(QPoint{}));
        text->setText(pixel ? QString{"x %1, y %2, z %3: %4"}.arg(voxel[2]).arg(voxel[1]).arg(voxel[0]).arg(
                                  number_text(slice.view().value_at(*pixel)))
                            : "");
    };
    return make_pane({place, new QLabel{axes}}, &slice.view(), text);
}

}  // namespace

VolumePanes::VolumePanes(Scene& scene, ImagePane& pane, Slice& plane,
                         const std::function<void(const QString&)>& on_error)
    : scene_{scene},
      plane_{plane},
      side_{scene, *new ImageView, /*across=*/0, /*down=*/1},
      front_{scene, *new ImageView, /*across=*/2, /*down=*/0},
      volume_{new VolumeView},
      cropped_{new QCheckBox{"As the slices"}} {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const QString name = QString{"ZYX"}.mid(static_cast<int>(axis), 1);
        QSpinBox* box = places_.at(axis) = new QSpinBox;
        box->setObjectName(name);
        box->setPrefix(name + ' ');
        box->setMaximum(static_cast<int>(scene.store->layout().shape.zyx()[axis]) - 1);
        box->setValue(static_cast<int>(scene.cursor[axis]));
        connect(box, &QSpinBox::valueChanged, this, [this, axis](int place) { move_cursor(axis, place); });
    }
    pane.add_control(places_[0]);
    auto* grid = new QGridLayout{this};
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(&pane, 0, 0);
    grid->addWidget(make_slice_pane(side_, "side", places_[2], "z to the right, y down"), 0, 1);
    grid->addWidget(make_slice_pane(front_, "front", places_[1], "x to the right, z down"), 1, 0);
    grid->addWidget(make_volume_pane(), 1, 1);
    for (const int line : {0, 1}) {
        grid->setColumnStretch(line, 1);
        grid->setRowStretch(line, 1);
    }

    for (Slice* slice : {&plane_, &side_, &front_}) {
        add_cursor(*slice);
    }
    side_.on_error = front_.on_error = volume_->on_error = on_error;
    pane.on_scale = [this, &pane] {
        side_.view().set_scale(pane.scale());
        front_.view().set_scale(pane.scale());
        VolumeView::Look look = volume_->look();
        look.map = pane.scale().map;
        look.window = pane.is_automatic() ? std::nullopt : std::optional{pane.scale().limits};
        volume_->set_look(look);
    };
    auto* watch = new QTimer{this};
    connect(watch, &QTimer::timeout, this, [this] {
        if (!box_.empty() && wanted_box() != box_) {
            load_volume();
        }
    });
    watch->start(300);
}

void VolumePanes::add_cursor(Slice& slice) {
    slice.view().on_click = [this, &slice](QPoint pixel) {
        const Index3 voxel = slice.voxel_at(pixel);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            places_.at(axis)->setValue(static_cast<int>(voxel[axis]));
        }
    };
    slice.view().add_overlay([this, &slice](QPainter& painter, const QTransform& transform) {
        const QPointF place = transform.map(slice.place_of(scene_.cursor));
        const QRectF whole = transform.mapRect(QRectF{{}, slice.view().image_size()});
        painter.setPen(QPen{QColor{255, 210, 60, 140}, 1, Qt::DashLine});
        painter.drawLine(QLineF{whole.left(), place.y(), whole.right(), place.y()});
        painter.drawLine(QLineF{place.x(), whole.top(), place.x(), whole.bottom()});
    });
}

void VolumePanes::move_cursor(std::size_t axis, std::ptrdiff_t place) {
    scene_.cursor[axis] = place;
    for (Slice* slice : {&plane_, &side_, &front_}) {
        if (slice->normal() == axis) {
            slice->reload();
        }
        slice->view().update();
    }
}

QWidget* VolumePanes::make_volume_pane() {
    auto* mode = new QComboBox;
    mode->setObjectName("mode");
    mode->addItems({"Composite", "Maximum"});
    auto* density = new QSlider{Qt::Horizontal};
    density->setObjectName("opacity");
    density->setToolTip("Opacity");
    density->setRange(-50, 50);
    const auto take_look = [=, this] {
        VolumeView::Look look = volume_->look();
        look.maximum = mode->currentIndex() == 1;
        look.density = std::exp2(density->value() / 10.0);
        density->setEnabled(!look.maximum);
        volume_->set_look(look);
    };
    connect(mode, &QComboBox::currentIndexChanged, this, take_look);
    connect(density, &QSlider::valueChanged, this, take_look);
    cropped_->setObjectName("cropped");
    cropped_->setToolTip(
        "Draw only the box that the slices on the left are zoomed to, and so in more detail");
    QLabel* caption = plain_label("volume caption");
    volume_->on_picture = [caption](const QString& text) { caption->setText(text); };
    return make_pane({mode, density, cropped_}, volume_, caption);
}

Box3 VolumePanes::wanted_box() const {
    const Box3 all = scene_.store->levels().front().box();
    return cropped_->isChecked() ? plane_.crop(front_.crop(all)) : all;
}

void VolumePanes::load_volume() {
    box_ = wanted_box();
    volume_->load(scene_, box_);
}

void VolumePanes::reload() {
    load_volume();
    side_.reload(/*glimpse=*/true);
    front_.reload(/*glimpse=*/true);
}

}  // namespace fccd::gui
