#include "gui/widgets/plot.h"

#include <QBoxLayout>
#include <QChartView>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QLogValueAxis>
#include <QMouseEvent>
#include <QValueAxis>
#include <cmath>
#include <ranges>

#include "gui/widgets/colour_scale.h"
#include "gui/widgets/export.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

/// One of the chart's axes, and the range that it shows.
struct Ruler {
    Axis axis;
    std::vector<double> Curve::* coordinate;
    Qt::Alignment side;
    std::optional<Range> zoomed{};
    Range shown{0, 1};
    QAbstractAxis* drawn = nullptr;

    [[nodiscard]] double share_of(double value) const {
        return axis.logarithmic ? std::log(value / shown.low) / std::log(shown.high / shown.low)
                                : (value - shown.low) / (shown.high - shown.low);
    }
    [[nodiscard]] double value_at(double share) const {
        return axis.logarithmic ? shown.low * std::pow(shown.high / shown.low, share)
                                : std::lerp(shown.low, shown.high, share);
    }
};

}  // namespace

/// Qt Charts lays out the axes and the grid. The curves are painted here, as its series know neither gaps nor
/// error bars.
class Plot::Chart : public QChartView {
public:
    explicit Chart(Plot& owner) : QChartView{new QChart}, owner_{owner} {
        chart()->addSeries(frame_);
        chart()->legend()->hide();
        chart()->setMargins({0, 6, 10, 0});
        chart()->layout()->setContentsMargins(0, 0, 0, 0);
        chart()->setBackgroundRoundness(0);
        setFrameShape(QFrame::NoFrame);
        setMinimumSize(200, 130);
        setMouseTracking(true);
    }

    void make_axes() {
        for (Ruler* ruler : {&x, &y}) {
            if (ruler->drawn != nullptr) {
                chart()->removeAxis(ruler->drawn);
                delete ruler->drawn;
            }
            ruler->drawn =
                ruler->axis.logarithmic ? static_cast<QAbstractAxis*>(new QLogValueAxis) : new QValueAxis;
            ruler->drawn->setProperty("labelFormat", "%g");
            ruler->drawn->setTruncateLabels(false);
            ruler->drawn->setTitleText(qt(ruler->axis.title).toHtmlEscaped());
            ruler->drawn->setTitleFont(font());
            ruler->drawn->setLabelsFont(font());
            ruler->zoomed.reset();
            chart()->addAxis(ruler->drawn, ruler->side);
            frame_->attachAxis(ruler->drawn);
        }
        take_colours();
        lay_out();
    }

    void lay_out() {
        for (Ruler* ruler : {&x, &y}) {
            ruler->shown = ruler->zoomed.value_or(
                ruler->axis.range.value_or(range_of(curves, ruler->coordinate, ruler->axis.logarithmic)));
            const auto [low, high] = ruler->shown;
            auto* linear = qobject_cast<QValueAxis*>(ruler->drawn);
            if (linear == nullptr) {
                ruler->drawn->setRange(low, high);
                continue;
            }
            const double interval =
                round_interval(high - low, ruler == &x ? width() / 65.0 : height() / 40.0);
            // In an order in which no fine interval ever meets a wide range, which would make millions of
            // ticks.
            linear->setTickInterval(std::max(interval, linear->tickInterval()));
            linear->setRange(low, high);
            linear->setTickInterval(interval);
            linear->setTickType(QValueAxis::TicksDynamic);
        }
        viewport()->update();
    }

    [[nodiscard]] QPointF position_of(double at_x, double at_y) const {
        const QRectF area = chart()->plotArea();
        // Clamped, as Qt is slow to clip lines that end far outside.
        const auto near = [](double share) { return std::clamp(share, -20.0, 20.0); };
        return {area.left() + near(x.share_of(at_x)) * area.width(),
                area.bottom() - near(y.share_of(at_y)) * area.height()};
    }

    Ruler x{{}, &Curve::x, Qt::AlignBottom};
    Ruler y{{}, &Curve::y, Qt::AlignLeft};
    std::vector<Curve> curves;
    QString placeholder;
    std::optional<double> marker;
    QString marker_label;

protected:
    void drawForeground(QPainter* painter, const QRectF& /*rect*/) override {
        const QRectF area = chart()->plotArea();
        painter->setClipRect(area);
        painter->setFont(font());
        for (const Curve& curve : curves) {
            paint_curve(*painter, curve);
        }
        paint_legend(*painter);
        painter->setPen(palette().text().color());
        if (curves.empty()) {
            painter->fillRect(area.adjusted(1, 0, 0, -1), palette().base());
            painter->drawText(area.adjusted(10, 0, -10, 0), Qt::AlignCenter | Qt::TextWordWrap, placeholder);
        } else if (marker) {
            const double at = position_of(*marker, y.shown.low).x();
            painter->drawText(QPointF{at + 6, area.top() + fontMetrics().height()}, marker_label);
            painter->fillRect(QRectF{at - 1, area.top(), 2, area.height()}, alarm_colour(Alarm::major));
        }
        if (band_) {
            painter->fillRect(band_->normalized(), QColor{128, 128, 128, 70});
        }
    }

    void mousePressEvent(QMouseEvent* event) override {
        if (event->button() == Qt::LeftButton) {
            holds_marker_ = at_marker(event->position());
            band_ =
                holds_marker_ ? std::nullopt : std::optional{QRectF{event->position(), event->position()}};
        }
    }

    void mouseMoveEvent(QMouseEvent* event) override {
        if (holds_marker_) {
            owner_.on_marker_drag(x.value_at(shares_at(event->position()).x()));
        } else if (band_) {
            band_->setBottomRight(event->position());
            viewport()->update();
        } else {
            viewport()->setCursor(at_marker(event->position()) ? Qt::SizeHorCursor : Qt::ArrowCursor);
        }
    }

    void mouseReleaseEvent(QMouseEvent* event) override {
        mouseMoveEvent(event);
        holds_marker_ = false;
        const QRectF band =
            std::exchange(band_, std::nullopt).value_or(QRectF{}).normalized() & chart()->plotArea();
        if (band.width() > 8 && band.height() > 8) {
            const QPointF low = shares_at(band.bottomLeft());
            const QPointF high = shares_at(band.topRight());
            x.zoomed = {x.value_at(low.x()), x.value_at(high.x())};
            y.zoomed = {y.value_at(low.y()), y.value_at(high.y())};
        }
        lay_out();
    }

    void mouseDoubleClickEvent(QMouseEvent* /*event*/) override {
        x.zoomed = y.zoomed = std::nullopt;
        lay_out();
    }

    void resizeEvent(QResizeEvent* event) override {
        QChartView::resizeEvent(event);
        lay_out();
    }

    void changeEvent(QEvent* event) override {
        QChartView::changeEvent(event);
        if (event->type() == QEvent::PaletteChange && x.drawn != nullptr) {
            take_colours();
        }
    }

private:
    void take_colours() {
        chart()->setBackgroundBrush(palette().base());
        chart()->setBackgroundPen(Qt::NoPen);
        for (const Ruler* ruler : {&x, &y}) {
            ruler->drawn->setLabelsBrush(palette().text());
            ruler->drawn->setTitleBrush(palette().text());
            ruler->drawn->setLinePenColor(Qt::gray);
            ruler->drawn->setGridLineColor({128, 128, 128, 50});
        }
    }

    [[nodiscard]] QPointF shares_at(QPointF position) const {
        const QRectF area = chart()->plotArea();
        return {std::clamp((position.x() - area.left()) / area.width(), 0.0, 1.0),
                std::clamp((area.bottom() - position.y()) / area.height(), 0.0, 1.0)};
    }

    [[nodiscard]] bool at_marker(QPointF position) const {
        return marker && owner_.on_marker_drag &&
               std::abs(position_of(*marker, y.shown.low).x() - position.x()) < 8;
    }

    void paint_curve(QPainter& painter, const Curve& curve) const {
        // Qt strokes wide or smooth lines slowly, so a long curve gets neither.
        const bool fine = curve.x.size() <= 200 && curve.style != Curve::Style::steps;
        painter.setRenderHint(QPainter::Antialiasing, fine);
        painter.setPen(
            QPen{series_colour(curve.colour), fine && curve.style == Curve::Style::line ? 1.5 : 1});
        painter.setBrush(series_colour(curve.colour));
        QPolygonF piece;
        const auto finish_piece = [&] {
            piece.size() == 1 ? painter.drawEllipse(piece.front(), 2.2, 2.2) : painter.drawPolyline(piece);
            piece.clear();
        };
        for (std::size_t i = 0; i < curve.x.size(); ++i) {
            const QPointF point = position_of(curve.x[i], curve.y[i]);
            if (std::isnan(point.x()) || std::isnan(point.y())) {
                finish_piece();
                continue;
            }
            if (curve.style == Curve::Style::steps && !piece.empty()) {
                const double edge = (piece.back().x() + point.x()) / 2;
                piece << QPointF{edge, piece.back().y()} << QPointF{edge, point.y()};
            }
            piece << point;
            if (!curve.error.empty() && std::isfinite(curve.error[i])) {
                const double bottom = curve.y[i] - curve.error[i];
                painter.drawLine(position_of(curve.x[i], y.axis.logarithmic ? std::max(bottom, 0.0) : bottom),
                                 position_of(curve.x[i], curve.y[i] + curve.error[i]));
            }
            if (curve.style == Curve::Style::points) {
                finish_piece();
            }
        }
        finish_piece();
    }

    /// In the corner that has the fewest points.
    void paint_legend(QPainter& painter) const {
        auto named = curves | std::views::filter(
                                  [](const Curve& curve) { return curve.in_legend && !curve.name.empty(); });
        QSizeF size{0, 0};
        for (const Curve& curve : named) {
            size = {std::max<double>(size.width(), fontMetrics().horizontalAdvance(qt(curve.name)) + 2),
                    size.height() + fontMetrics().height()};
        }
        const QRectF area = chart()->plotArea().adjusted(6, 2, -4 - size.width(), -2 - size.height());
        const auto points_under = [&](QPointF corner) {
            int count = 0;
            for (const Curve& curve : named) {
                for (std::size_t i = 0; i < curve.x.size(); i += curve.x.size() / 100 + 1) {
                    count += QRectF{corner, size}.contains(position_of(curve.x[i], curve.y[i])) ? 1 : 0;
                }
            }
            return count;
        };
        QRectF line{std::ranges::min({area.topRight(), area.bottomLeft(), area.topLeft(), area.bottomRight()},
                                     {}, points_under),
                    size};
        for (const Curve& curve : named) {
            painter.setPen(series_colour(curve.colour));
            painter.drawText(line, qt(curve.name));
            line.translate(0, fontMetrics().height());
        }
    }

    Plot& owner_;
    /// The axes need a series to belong to.
    QLineSeries* frame_ = new QLineSeries;
    std::optional<QRectF> band_;
    bool holds_marker_ = false;
};

Plot::Plot(const QString& name, Axis x, Axis y) : chart_{new Chart{*this}} {
    setObjectName(name);
    auto* layout = new QVBoxLayout{this};
    layout->setContentsMargins({});
    layout->addWidget(chart_);
    chart_->x.axis = std::move(x);
    chart_->y.axis = std::move(y);
    chart_->make_axes();

    chart_->setContextMenuPolicy(Qt::ActionsContextMenu);
    chart_->addAction("Export curves (CSV)…", this, [this] { export_curves(); });
    chart_->addAction("Export picture…", this, [this] { export_picture(*this); });
    chart_->addAction("Switch y between linear and log", this, [this] {
        chart_->y.axis.logarithmic = !chart_->y.axis.logarithmic;
        chart_->y.axis.range.reset();
        chart_->make_axes();
    });
}

void Plot::set_axes(Axis x, Axis y) {
    chart_->x.axis = std::move(x);
    chart_->y.axis = std::move(y);
    chart_->make_axes();
}

void Plot::set_curves(std::vector<Curve> curves) {
    chart_->curves = std::move(curves);
    chart_->lay_out();
}

const std::vector<Curve>& Plot::curves() const {
    return chart_->curves;
}

void Plot::set_placeholder(const QString& text) {
    chart_->placeholder = text;
}

void Plot::set_marker(std::optional<double> x, const QString& label) {
    chart_->marker = x;
    chart_->marker_label = label;
    chart_->viewport()->update();
}

QPointF Plot::position_of(double x, double y) const {
    return chart_->position_of(x, y);
}

void Plot::export_curves() {
    export_csv(*this, curves_as_csv(chart_->curves, chart_->x.axis, chart_->y.axis));
}

}  // namespace fccd::gui
