#include "gui/xpcs/xpcs_views.h"

#include <QLabel>
#include <QSpinBox>
#include <cmath>
#include <format>

#include "gui/panels/panels.h"
#include "gui/widgets/look.h"
#include "gui/widgets/plot.h"

namespace fccd::gui {
namespace {

using Curves = std::vector<Curve>;

/// Empty if there is no such row.
std::vector<double> row_of(const Monitor& monitor, const std::string& name, std::size_t row = 0) {
    const auto image = monitor.station().array("Xpcs1:" + name);
    if (row >= image->rows) {
        return {};
    }
    const auto values = std::span{image->values}.subspan(row * image->columns, image->columns);
    return {values.begin(), values.end()};
}

QString why_empty(const Monitor& monitor) {
    if (const QString message = monitor.text("Xpcs1:Message_RBV"); !message.isEmpty()) {
        return message;
    }
    if (!monitor.has("Xpcs1:Enable")) {
        return "This result has none.";
    }
    return monitor.on("Xpcs1:Enable") ? "Nothing yet." : "Switch on the correlator in the XPCS panel.";
}

void follow(Monitor& monitor, QWidget* widget, std::vector<std::string> names, std::function<void()> redraw) {
    names.insert(names.end(), {"Enable", "Message"});
    for (std::string& name : names) {
        name.insert(0, "Xpcs1:");
    }
    monitor.watch(std::move(names), widget, paced(widget, std::move(redraw)));
}

Plot* make_plot(Monitor& monitor, const QString& name, Axis x, Axis y, std::vector<std::string> channels,
                Curves (*curves_of)(const Monitor&)) {
    auto* plot = new Plot{name, std::move(x), std::move(y)};
    follow(monitor, plot, std::move(channels), [&monitor, plot, curves_of] {
        Curves curves = curves_of(monitor);
        // A result's arrays arrive one by one, so for a moment they may not belong together.
        std::erase_if(curves, [](const Curve& curve) {
            return curve.x.empty() || curve.y.size() != curve.x.size() ||
                   (!curve.error.empty() && curve.error.size() != curve.x.size());
        });
        plot->set_placeholder(why_empty(monitor));
        plot->set_curves(std::move(curves));
    });
    return plot;
}

ImagePane* make_pane(Monitor& monitor, const std::string& name, bool logarithmic) {
    auto* pane = new ImagePane{/*compact=*/true};
    pane->view().setObjectName(qt(name));
    pane->set_derived();
    pane->reset_scale(ColourMap::inferno, logarithmic);
    follow(monitor, pane, {name}, [&monitor, pane, name] {
        pane->view().set_placeholder(why_empty(monitor));
        pane->set_image(monitor.station().array("Xpcs1:" + name));
    });
    return pane;
}

std::size_t chosen_bin(const Monitor& monitor) {
    return static_cast<std::size_t>(monitor.number("Xpcs1:Bin")) - 1;
}

void add_g2(Curves& curves, const Monitor& monitor, std::size_t bin, bool with_errors) {
    const std::vector<double> delays = row_of(monitor, "Delays");
    const std::vector<double> q = row_of(monitor, "Q");
    const std::string name = bin < q.size() ? std::format("bin {}, q = {:.3g}", bin + 1, q[bin]) : "";
    const std::size_t colour = curves.size() / 2;
    curves.push_back({name, delays, row_of(monitor, "G2", bin),
                      with_errors ? row_of(monitor, "G2Errors", bin) : std::vector<double>{},
                      Curve::Style::points, colour});
    curves.push_back({"fit of " + name,
                      delays,
                      row_of(monitor, "G2Fits", bin),
                      {},
                      Curve::Style::line,
                      with_errors ? 1 : colour,
                      false});
}

std::vector<double> multiples_of(double step, std::size_t count) {
    std::vector<double> values(count);
    std::ranges::generate(values, [step, index = 0.0]() mutable { return step * index++; });
    return values;
}

QString estimate(const Monitor& monitor, const std::string& name) {
    return QString{"%1 ± %2"}
        .arg(monitor.number("Xpcs1:" + name + "_RBV"), 0, 'g', 4)
        .arg(monitor.number("Xpcs1:" + name + "Error_RBV"), 0, 'g', 2);
}

}  // namespace

QWidget* make_g2_of_bin(Monitor& monitor) {
    return make_plot(monitor, "g2", {"Delay, s", true}, {"g2"}, {"G2", "Delays", "Q", "Bin"},
                     [](const Monitor& from) {
                         Curves curves;
                         add_g2(curves, from, chosen_bin(from), /*with_errors=*/true);
                         return curves;
                     });
}

QWidget* make_g2_of_all(Monitor& monitor) {
    return make_plot(monitor, "g2 of several", {"Delay, s", true}, {"g2"}, {"G2", "Delays", "Q"},
                     [](const Monitor& from) {
                         constexpr std::size_t most_curves = 6;
                         const std::size_t bins = from.station().array("Xpcs1:G2")->rows;
                         const std::size_t shown = std::min(bins, most_curves);
                         Curves curves;
                         for (std::size_t i = 0; i < shown; ++i) {
                             add_g2(curves, from, i * (bins - 1) / std::max<std::size_t>(shown - 1, 1),
                                    /*with_errors=*/false);
                         }
                         return curves;
                     });
}

QWidget* make_rates(Monitor& monitor) {
    return make_plot(
        monitor, "rates", {"q², 1/Å²"}, {"Rate, 1/s"}, {"Rate", "MeanQSquared", "Diffusion"},
        [](const Monitor& from) {
            const std::vector<double> squares = row_of(from, "MeanQSquared");
            const double furthest = squares.empty() ? 0 : std::ranges::max(squares);
            Curves curves{{"measured", squares, row_of(from, "Rates"), row_of(from, "RateErrors"),
                           Curve::Style::points, 0, false}};
            if (const double diffusion = from.number("Xpcs1:Diffusion_RBV"); diffusion > 0) {
                curves.push_back(
                    {"D q²", {0, furthest}, {0, diffusion * furthest}, {}, Curve::Style::line, 1, false});
            }
            return curves;
        });
}

QWidget* make_two_time(Monitor& monitor) {
    ImagePane* pane = make_pane(monitor, "TwoTime", /*logarithmic=*/false);
    pane->describe_place = [&monitor](QPoint place) {
        const double step = monitor.number("Xpcs1:TwoTimeStep_RBV");
        return QString{"%1 s, %2 s"}.arg(place.x() * step, 0, 'g', 4).arg(place.y() * step, 0, 'g', 4);
    };
    monitor.watch({"Xpcs1:TwoTime"}, pane, [&monitor, pane] {
        const double span = monitor.number("Xpcs1:TwoTimeStep_RBV") *
                            static_cast<double>(monitor.station().array("Xpcs1:TwoTime")->rows);
        pane->set_caption(
            span > 0
                ? QString{"Bin %1, 0 to %2 s"}.arg(monitor.text("Xpcs1:TwoTimeBin_RBV")).arg(span, 0, 'g', 3)
                : "");
    });
    return pane;
}

QWidget* make_saxs_image(Monitor& monitor) {
    ImagePane* pane = make_pane(monitor, "Saxs2D", /*logarithmic=*/true);
    pane->set_caption("Grey: in no bin");
    return pane;
}

QWidget* make_saxs_curve(Monitor& monitor) {
    return make_plot(monitor, "saxs", {"q, 1/Å"}, {"Mean pixel", true}, {"SaxsQ", "Saxs1D", "Stability"},
                     [](const Monitor& from) {
                         const std::vector<double> q = row_of(from, "SaxsQ");
                         const std::size_t parts = from.station().array("Xpcs1:Stability")->rows;
                         Curves curves;
                         for (std::size_t part = 0; part < parts; ++part) {
                             const bool at_an_end = part == 0 || part + 1 == parts;
                             curves.push_back({std::format("part {} of {}", part + 1, parts),
                                               q,
                                               row_of(from, "Stability", part),
                                               {},
                                               Curve::Style::line,
                                               at_an_end ? 2 + part / std::max<std::size_t>(parts - 1, 1) : 9,
                                               at_an_end});
                         }
                         curves.push_back({"whole run", q, row_of(from, "Saxs1D")});
                         return curves;
                     });
}

QWidget* make_intensity(Monitor& monitor) {
    return make_plot(
        monitor, "intensity", {"Time, s"}, {"Mean pixel"}, {"Intensity"}, [](const Monitor& from) {
            const std::vector<double> means = row_of(from, "Intensity");
            return Curves{{"", multiples_of(from.number("Xpcs1:IntensityStep_RBV"), means.size()), means}};
        });
}

QWidget* make_photon_histogram(Monitor& monitor) {
    return make_plot(monitor, "photons", {"A cluster's sum, counts"}, {"Clusters", true}, {"PhotonHistogram"},
                     [](const Monitor& from) {
                         std::vector<double> counts = row_of(from, "PhotonHistogram");
                         while (!counts.empty() && counts.back() == 0) {
                             counts.pop_back();
                         }
                         return Curves{{"", multiples_of(1, counts.size()), counts, {}, Curve::Style::steps}};
                     });
}

QWidget* make_xpcs_summary(Monitor& monitor) {
    QLabel* label = plain_label("xpcs summary", /*wrapping=*/true);
    monitor.watch({"Xpcs1:"}, label, [&monitor, label] {
        QStringList lines;
        if (monitor.number("Xpcs1:Frames_RBV") > 0) {
            lines << QString{"%1 frames; %2 lost, %3 vetoed, %4 skipped"}.arg(
                monitor.text("Xpcs1:FramesCorrelated_RBV"), monitor.text("Xpcs1:FramesLost_RBV"),
                monitor.text("Xpcs1:FramesVetoed_RBV"), monitor.text("Xpcs1:FramesSkipped_RBV"));
            lines << QString{"Bin %1: "}.arg(monitor.text("Xpcs1:Bin")) +
                         (monitor.on("Xpcs1:FitStatus_RBV")
                              ? monitor.text("Xpcs1:FitStatus_RBV")
                              : QString{"τ = %1 s, β = %2"}.arg(estimate(monitor, "RelaxationTime"),
                                                                estimate(monitor, "Contrast")));
        }
        if (monitor.number("Xpcs1:Diffusion_RBV") > 0) {
            lines << QString{"D = %1 Å²/s"}.arg(estimate(monitor, "Diffusion"));
        }
        if (monitor.on("Xpcs1:DriftAlarm_RBV")) {
            lines << QString{"The intensity drifts by %1%"}.arg(100 * monitor.number("Xpcs1:Drift_RBV"), 0,
                                                                'f', 0);
        }
        lines << monitor.text("Xpcs1:Message_RBV");
        show_text(*label, lines.join('\n').trimmed(),
                  std::max({monitor.alarm("Xpcs1:State_RBV"), monitor.alarm("Xpcs1:DriftAlarm_RBV"),
                            monitor.alarm("Xpcs1:FramesSkipped_RBV")}));
    });
    return label;
}

QWidget* make_bin_choice(Monitor& monitor) {
    auto* box = new QSpinBox;
    box->setObjectName("Xpcs1:Bin");
    box->setPrefix("Bin ");
    box->setKeyboardTracking(false);
    box->setToolTip(tooltip_text(qt(monitor.channel("Xpcs1:Bin").row.help)));
    monitor.watch({"Xpcs1:Bin", "Xpcs1:Q"}, box, [&monitor, box] {
        const QSignalBlocker silent{box};
        const auto chosen = static_cast<int>(monitor.number("Xpcs1:Bin"));
        box->setRange(1,
                      std::max(chosen, static_cast<int>(monitor.station().array("Xpcs1:Q")->values.size())));
        box->setValue(chosen);
    });
    QObject::connect(box, &QSpinBox::valueChanged, box,
                     [&monitor](int bin) { monitor.write("Xpcs1:Bin", QString::number(bin)); });
    return box;
}

}  // namespace fccd::gui
