#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <cmath>

#include "gui/controls.h"
#include "gui/operation.h"
#include "gui/panels/panels.h"
#include "gui/widgets/look.h"
#include "gui/widgets/plot.h"
#include "processing/core/text.h"
#include "processing/fastccd/pulse_heights.h"

namespace fccd::gui {
namespace {

/// The histogram of a frame, with a threshold that can be tried before it is used.
class PulsePanel : public QWidget {
public:
    explicit PulsePanel(const Workspace& workspace) : monitor_{workspace.monitor}, images_{workspace.images} {
        unit_->addItems({"In noise", "In counts"});
        unit_->setToolTip(
            "In units of each pixel's noise the threshold is one line. In counts, the photons' peaks show.");
        sigma_->setObjectName("trial sigma");
        sigma_->setRange(0, 1000);
        sigma_->setSingleStep(0.1);
        sigma_->setDecimals(1);
        sigma_->setToolTip("A threshold to try. You can also drag the red line.");
        auto* row = new QHBoxLayout;
        row->addWidget(unit_);
        row->addStretch();
        row->addWidget(new QLabel{"Try sigma"});
        row->addWidget(sigma_);
        if (monitor_.has("Sparse1:Sigma")) {
            row->addWidget(make_button(monitor_, "Sparse1:Sigma", "Use", {.perform = [this] {
                                           monitor_.write("Sparse1:Sigma", QString::number(sigma_->value()));
                                       }}));
        }
        auto* layout = new QVBoxLayout{this};
        layout->setContentsMargins(4, 4, 4, 4);
        layout->addLayout(row);
        layout->addWidget(plot_, 1);
        layout->addWidget(forecast_);

        const auto request = paced(this, [this] { redraw(); });
        images_.subscribe(request);
        const std::string sigma_channel = monitor_.has("Sparse1:Sigma") ? "Sparse1:Sigma" : "View1:Sigma_RBV";
        monitor_.watch({sigma_channel}, this,
                       [this, sigma_channel] { sigma_->setValue(monitor_.number(sigma_channel)); });
        connect(sigma_, &QDoubleSpinBox::valueChanged, this, [this, request] {
            show_marker();
            request();
        });
        connect(unit_, &QComboBox::currentIndexChanged, this, [this] { choose_axes(); });
        plot_->on_marker_drag = [this](double x) { sigma_->setValue(in_counts() ? x / usual_noise_ : x); };
        // A sparse frame has nothing under the threshold, so its photons are what there is to see.
        unit_->setCurrentIndex(images_.shown() == View::thresholded ? 1 : 0);
        choose_axes();
    }

private:
    [[nodiscard]] bool in_counts() const { return unit_->currentIndex() == 1; }

    void choose_axes() {
        plot_->set_axes({in_counts() ? "Counts over the dark" : "Height over the dark, in units of noise"},
                        {"Share of pixels", true, Range{5e-6, 1}});
        redraw();
    }

    void show_marker() {
        plot_->set_marker(sigma_->value() * (in_counts() ? usual_noise_ : 1),
                          QString{"%1 σ"}.arg(sigma_->value()));
    }

    void redraw() {
        const bool whole = images_.obstacle(View::subtracted).isEmpty();
        const auto frame = images_.image(whole ? View::subtracted : View::thresholded);
        const auto noise = images_.image(View::noise);
        if (frame->values.empty() || frame->values.size() != noise->values.size()) {
            plot_->set_placeholder(images_.obstacle(View::thresholded));
            plot_->set_curves({});
            forecast_->clear();
            return;
        }
        const Limits spread = robust_limits(noise->values);
        usual_noise_ = (spread.low + spread.high) / 2;
        // Bins of whole counts, or some would hold more values than their neighbours.
        const double width =
            std::ceil(round_interval(std::max(1.5 * robust_limits(frame->values).high, 100.0), 300));
        const std::vector<float> in_noise =
            heights_in_noise(frame->values, images_.image(View::dark)->values, noise->values);
        const PulseHeights heights = in_counts()
                                         ? PulseHeights::of(frame->values, -20 * width - 0.5, width, 320)
                                         : PulseHeights::of(in_noise, -5, 0.25, 100);
        Curve curve{.y = heights.shares, .style = Curve::Style::steps};
        for (double& share : curve.y) {
            const double edge = heights.first_edge + heights.bin_width * static_cast<double>(curve.x.size());
            curve.x.push_back(edge + heights.bin_width / 2);
            share = whole || edge >= 0.5 ? share : 0;  // the zeros of a sparse frame are no measurements
        }
        plot_->set_curves({std::move(curve)});
        show_marker();
        show_forecast(occupancy_at(sigma_->value(), in_noise), frame->values.size(), whole);
    }

    void show_forecast(double occupancy, std::size_t pixels, bool whole) {
        if (!whole && sigma_->value() < monitor_.number("View1:Sigma_RBV") - 0.05) {
            forecast_->setText("This run kept nothing under its own threshold.");
            return;
        }
        const double rate = frame_rate(monitor_);
        const double bytes = frame_bytes(Storage::sparse, static_cast<double>(pixels), occupancy) * rate;
        forecast_->setText(std::isnan(occupancy)
                               ? "This frame is missing."
                               : QString{"Keeps %1% of the pixels: %2/s at %3 frames/s"}
                                     .arg(100 * occupancy, 0, 'g', 3)
                                     .arg(qt(format_bytes(static_cast<std::uint64_t>(bytes > 0 ? bytes : 0))))
                                     .arg(rate, 0, 'f', 0));
    }

    Monitor& monitor_;
    CameraImages& images_;
    QComboBox* unit_ = new QComboBox;
    QDoubleSpinBox* sigma_ = new QDoubleSpinBox;
    Plot* plot_ = new Plot{"pulse heights", {}, {}};
    QLabel* forecast_ = plain_label("forecast");
    double usual_noise_ = 1;
};

}  // namespace

QWidget* make_pulse_panel(const Workspace& workspace) {
    return new PulsePanel{workspace};
}

}  // namespace fccd::gui
