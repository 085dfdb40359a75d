#include "gui/laue/pattern_panel.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QPainter>
#include <cmath>

#include "gui/panels/panels.h"
#include "gui/widgets/image_pane.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

QPointF place_of(const auto& spot) {
    return {spot.column + 0.5, spot.row + 0.5};
}

QColor colour_of_grain(int grain) {
    return grain < 0 ? QColor{Qt::white} : series_colour(static_cast<std::size_t>(grain)).lighter(130);
}

QString hkl_of(const laue::PointView::Predicted& spot) {
    return QString{"%1 %2 %3"}.arg(spot.hkl[0]).arg(spot.hkl[1]).arg(spot.hkl[2]);
}

}  // namespace

PatternPanel::PatternPanel()
    : pane_{new ImagePane{/*compact=*/true}},
      spots_{new QCheckBox{"Spots"}},
      indices_{new QCheckBox{"hkl"}},
      text_{plain_label("point", /*wrapping=*/true)} {
    pane_->view().setObjectName("pattern");
    pane_->view().set_placeholder("Click a point of the map.");
    pane_->set_headroom(3);
    pane_->reset_scale(ColourMap::grey, /*logarithmic=*/false);
    pane_->view().add_overlay(
        [this](QPainter& painter, const QTransform& transform) { paint_spots(painter, transform); });
    pane_->describe_place = [this](QPoint pixel) { return describe_place(pixel); };
    spots_->setChecked(true);
    for (QCheckBox* box : {spots_, indices_}) {
        pane_->add_control(box);
        connect(box, &QCheckBox::toggled, this, [this] { pane_->view().update(); });
    }
    text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    text_->setAlignment(Qt::AlignTop);
    QWidget* text_area = scrolling(text_);
    text_area->setFixedHeight(6 * fontMetrics().height());
    auto* layout = new QVBoxLayout{this};
    layout->setContentsMargins(4, 0, 4, 0);
    layout->addWidget(pane_, 1);
    layout->addWidget(text_area);
}

void PatternPanel::show_point(laue::PointView point) {
    point_ = std::move(point);
    if (point_.image.values.empty()) {
        QImage blank{static_cast<int>(point_.image.columns), static_cast<int>(point_.image.rows),
                     QImage::Format_Grayscale8};
        blank.fill(0);
        pane_->view().set_placeholder(qt(point_.note));
        pane_->set_picture(blank);
    } else {
        pane_->set_image(std::make_shared<const Image>(std::move(point_.image)));
    }
    pane_->set_caption("○ found (white: in no grain)  × predicted");
    text_->setText(describe_point());
}

void PatternPanel::paint_spots(QPainter& painter, const QTransform& transform) const {
    if (!spots_->isChecked()) {
        return;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const double radius = std::max(6.0, 4 * transform.m11());
    for (const auto& peak : point_.found) {
        painter.setPen(colour_of_grain(peak.grain));
        painter.drawEllipse(transform.map(place_of(peak)), radius, radius);
    }
    for (const auto& spot : point_.predicted) {
        const QPointF centre = transform.map(place_of(spot));
        painter.setPen(colour_of_grain(spot.grain));
        // Open in the middle, so that the spot itself shows.
        for (const QPointF arm : {QPointF{1, 1}, QPointF{1, -1}, QPointF{-1, 1}, QPointF{-1, -1}}) {
            painter.drawLine(centre + 2 * arm, centre + 4.5 * arm);
        }
        if (indices_->isChecked() && spot.found) {
            painter.drawText(centre + QPointF{radius + 2, -2}, hkl_of(spot));
        }
    }
}

QString PatternPanel::describe_place(QPoint pixel) const {
    const double reach = 8 / std::min(pane_->view().transform().m11(), 2.0);
    for (const auto& spot : point_.predicted) {
        if (QLineF{place_of(spot), pixel}.length() < reach) {
            return QString{"Grain %1, (%2), %3 keV"}
                .arg(spot.grain + 1)
                .arg(hkl_of(spot))
                .arg(spot.energy_kev, 0, 'f', 2);
        }
    }
    return QString{"Column %1, row %2"}.arg(pixel.x()).arg(pixel.y());
}

QString PatternPanel::describe_point() const {
    QStringList lines{
        QString{"%1 at x = %2, y = %3: %4, %5 peaks"}.arg(
            qt(std::filesystem::path{point_.file}.filename().string()), number_text(point_.x),
            number_text(point_.y), qt(point_.status).replace('_', ' '), QString::number(point_.found.size())),
        qt(point_.note)};
    for (int number = 1; const auto& grain : point_.grains) {
        lines << QString{"Grain %1: %2, %3 of %4 spots, residual %5 px, score %6"}
                         .arg(number++)
                         .arg(qt(grain.phase))
                         .arg(grain.spots)
                         .arg(grain.spots_predicted)
                         .arg(grain.residual_px, 0, 'f', 2)
                         .arg(grain.score, 0, 'f', 0) +
                     (grain.doubts.empty() ? "" : ". Suspect: " + qt(grain.doubts));
        if (!std::isnan(grain.strain[0])) {
            QStringList strain;
            for (const double part : grain.strain) {
                strain << QString::number(part, 'f', 2);
            }
            lines << "    strain in 1e-3 (xx yy zz yz xz xy): " + strain.join(' ');
        }
    }
    lines.removeAll("");
    return lines.join('\n');
}

}  // namespace fccd::gui
