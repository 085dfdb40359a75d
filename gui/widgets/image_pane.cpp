#include "gui/widgets/image_pane.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QTimer>
#include <cmath>

#include "gui/widgets/export.h"
#include "gui/widgets/levels_bar.h"
#include "gui/widgets/look.h"
#include "processing/core/text.h"

namespace fccd::gui {

ImagePane::ImagePane(bool compact)
    : describe_place{[](QPoint pixel) { return QString{"Column %1, row %2"}.arg(pixel.x()).arg(pixel.y()); }},
      view_{new ImageView},
      levels_{new LevelsBar},
      picture_area_{new QWidget},
      controls_{new QHBoxLayout},
      map_{new QComboBox},
      log_{new QCheckBox{"Log"}},
      automatic_{new QCheckBox{"Auto"}},
      low_{new QLineEdit},
      high_{new QLineEdit},
      cursor_{plain_label("cursor")},
      caption_{plain_label("caption")},
      levels_timer_{new QTimer{this}} {
    for (const std::string_view name : colour_map_names) {
        map_->addItem(qt(name));
    }
    map_->setToolTip("The colour map");
    log_->setToolTip("A logarithmic colour scale");
    automatic_->setToolTip("Follow each image, from its 0.5th to its 99.5th percentile");
    automatic_->setObjectName("auto");
    automatic_->setChecked(true);
    low_->setToolTip("The lower limit of the colours");
    high_->setToolTip("The upper limit of the colours");
    for (QWidget* control : std::initializer_list<QWidget*>{map_, log_, automatic_, low_, high_}) {
        controls_->addWidget(control);
    }
    controls_->insertStretch(0);
    for (QLineEdit* box : {low_, high_}) {
        box->setFixedWidth(fontMetrics().horizontalAdvance("0000000") + 10);
        box->setHidden(compact);
        connect(box, &QLineEdit::editingFinished, this, [this, box] {
            const auto low = parse_number<float>(low_->text().toStdString());
            const auto high = parse_number<float>(high_->text().toStdString());
            if (box->isModified() && low && high && *low < *high && std::isfinite(*high - *low)) {
                set_limits({*low, *high});
            }
            box->setModified(false);
            show_scale();
        });
    }

    auto* picture = new QHBoxLayout{picture_area_};
    picture->setContentsMargins({});
    picture->addWidget(view_);
    picture->addWidget(levels_);
    auto* read_out = new QHBoxLayout;
    read_out->addWidget(cursor_, 1);
    read_out->addWidget(caption_, 1);
    caption_->setAlignment(Qt::AlignRight);
    auto* layout = new QVBoxLayout{this};
    layout->setContentsMargins(4, 4, 4, 2);
    layout->setSpacing(4);
    layout->addLayout(controls_);
    layout->addWidget(picture_area_, 1);
    layout->addLayout(read_out);

    connect(map_, &QComboBox::currentIndexChanged, this, [this](int index) {
        scale_.map = static_cast<ColourMap>(index);
        find_limits(true);
    });
    connect(log_, &QCheckBox::toggled, this, [this](bool on) {
        scale_.logarithmic = on;
        find_limits(true);
    });
    connect(automatic_, &QCheckBox::clicked, this, [this] { find_limits(true); });
    levels_timer_->setSingleShot(true);
    levels_timer_->setInterval(250);
    connect(levels_timer_, &QTimer::timeout, this, [this] { levels_->show_levels(view_->image(), scale_); });
    levels_->on_drag = [this](Limits limits) { set_limits(limits); };
    view_->on_hover = [this] { show_cursor(); };

    view_->setContextMenuPolicy(Qt::ActionsContextMenu);
    view_->addAction("Show the whole image", this, [this] { view_->fit(); });
    view_->addAction("Export picture…", this, [this] { export_picture(); });
    set_image(std::make_shared<const Image>());
}

void ImagePane::set_image(std::shared_ptr<const Image> image) {
    view_->set_image(std::move(image));
    take_image();
}

void ImagePane::set_overview(Patch overview, QSize full_size) {
    view_->set_overview(std::move(overview), full_size);
    take_image();
}

void ImagePane::take_image() {
    const bool empty = view_->image().values.empty();
    enable_contrast(!empty);
    find_limits(!limits_found_);
    limits_found_ = !empty;
    if (!levels_timer_->isActive()) {
        levels_timer_->start();
    }
    show_cursor();
}

void ImagePane::set_picture(QImage picture) {
    view_->set_picture(std::move(picture));
    enable_contrast(false);
    show_cursor();
}

void ImagePane::reset_scale(ColourMap map, bool logarithmic) {
    automatic_->setChecked(true);
    map_->setCurrentIndex(static_cast<int>(map));
    log_->setChecked(logarithmic);
    limits_found_ = false;
}

void ImagePane::add_control(QWidget* control) {
    controls_->insertWidget(own_controls_++, control);
}

void ImagePane::set_caption(const QString& text) {
    caption_->setText(text);
}

bool ImagePane::is_automatic() const {
    return automatic_->isChecked();
}

void ImagePane::toggle_log() {
    log_->toggle();
}

void ImagePane::auto_contrast() {
    automatic_->setChecked(true);
    find_limits(true);
}

void ImagePane::export_picture() {
    levels_->show_levels(view_->image(), scale_);
    gui::export_picture(*picture_area_);
}

void ImagePane::enable_contrast(bool enabled) {
    levels_->setHidden(!enabled);
    for (QWidget* control : std::initializer_list<QWidget*>{map_, log_, automatic_, low_, high_}) {
        control->setEnabled(enabled);
    }
}

void ImagePane::find_limits(bool afresh) {
    bool moved = false;
    if (automatic_->isChecked()) {
        Limits found = robust_limits(view_->image().values);
        found.high = std::lerp(found.low, found.high, headroom_);
        if (scale_.map == ColourMap::diverging) {
            const float reach = std::max(std::abs(found.low), std::abs(found.high));
            found = {-reach, reach};
        }
        // Small changes are passed over, or the colours of a live image would flicker.
        const float slack = (found.high - found.low) / 8;
        moved = std::abs(found.low - scale_.limits.low) > slack ||
                std::abs(found.high - scale_.limits.high) > slack;
        scale_.limits = moved || afresh ? found : scale_.limits;
    }
    if (moved || afresh) {
        show_scale();
    }
}

void ImagePane::set_limits(Limits limits) {
    automatic_->setChecked(false);
    scale_.limits = limits;
    show_scale();
}

void ImagePane::show_scale() {
    view_->set_scale(scale_);
    on_scale();
    levels_->show_levels(view_->image(), scale_);
    for (const auto& [box, limit] : {std::pair{low_, scale_.span().low}, {high_, scale_.span().high}}) {
        if (!box->isModified()) {
            box->setText(number_text(limit));
            box->setCursorPosition(0);
        }
    }
}

void ImagePane::show_cursor() {
    const std::optional<QPoint> pixel = view_->hovered();
    QString text = pixel ? describe_place(*pixel) : "";
    if (pixel && !view_->image().values.empty()) {
        text += ": " + number_text(view_->value_at(*pixel));
    }
    cursor_->setText(text);
}

}  // namespace fccd::gui
