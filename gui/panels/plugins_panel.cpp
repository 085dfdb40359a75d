#include <QFormLayout>
#include <QLabel>
#include <QRegularExpression>
#include <QTabWidget>
#include <algorithm>

#include "daemon/plugins/channels.h"
#include "gui/controls.h"
#include "gui/panels/panels.h"
#include "gui/widgets/look.h"
#include "gui/widgets/plot.h"

namespace fccd::gui {
namespace {

/// "Spots:FramesSkipped_RBV" is "Frames skipped".
QString label_of(std::string_view name) {
    static const QRegularExpression inner_capital{"(?<=.)([A-Z])"};
    const QString words = qt(name.substr(name.rfind(':') + 1)).remove("_RBV").replace(inner_capital, " \\1");
    return words.left(1) + words.mid(1).toLower();
}

/// A list is drawn against its index, and a table by its first two columns, which for points are x and y.
void show_array(Plot& plot, const Image& values, const QString& title) {
    Curve curve;
    const bool table = values.rows > 1 && values.columns > 1;
    if (table) {
        curve.style = Curve::Style::points;
        for (std::size_t row = 0; row < values.rows; ++row) {
            curve.x.push_back(values.at(0, row));
            curve.y.push_back(values.at(1, row));
        }
    } else {
        curve.style = Curve::Style::steps;
        curve.y.assign(values.values.begin(), values.values.end());
        curve.x.resize(curve.y.size());
        std::ranges::generate(curve.x, [index = 0.0]() mutable { return index++; });
    }
    plot.set_axes({table ? "First column" : "Index"}, {table ? "Second column" : title.toStdString()});
    plot.set_curves(curve.y.empty() ? std::vector<Curve>{} : std::vector{curve});
}

QWidget* make_plot(Monitor& monitor, const Channel& channel) {
    auto* plot = new Plot{qt(channel.name()), {}, {}};
    plot->setMinimumHeight(170);
    plot->setToolTip(tooltip_text(qt(channel.row.help)));
    plot->set_placeholder("Nothing yet.");
    monitor.watch({std::string{channel.name()}}, plot, paced(plot, [&monitor, &channel, plot] {
                      show_array(*plot, *monitor.station().array(channel.name()), label_of(channel.name()));
                  }));
    return plot;
}

QWidget* make_page(Monitor& monitor, const std::string& block) {
    auto* page = new QWidget;
    QFormLayout& form = *make_form(page);
    const std::string outputs = block + std::string{plugin_output_block};
    const auto add_rows = [&](auto belongs) {
        for (const Channel& channel : monitor.station().channels()) {
            if (!channel.name().starts_with(block) || !belongs(channel)) {
                continue;
            }
            if (channel.role == Channel::Role::array) {
                form.addRow(new QLabel{label_of(channel.name())});
                form.addRow(make_plot(monitor, channel));
            } else {
                add_fields(form, monitor, {{label_of(channel.name()), channel.name()}});
            }
        }
    };
    add_rows([](const Channel& channel) { return channel.writable(); });
    add_rows(
        [&](const Channel& channel) { return !channel.writable() && !channel.name().starts_with(outputs); });
    form.addRow(make_heading("Latest frame"));
    add_rows([&](const Channel& channel) { return channel.name().starts_with(outputs); });
    return scrolling(page);
}

}  // namespace

QWidget* make_plugins_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* tabs = new QTabWidget;
    for (const QString& block : qt(monitor.channel(plugin_blocks_channel).row.default_text).split(' ')) {
        tabs->addTab(make_page(monitor, block.toStdString()), block.chopped(1));
    }
    return tabs;
}

}  // namespace fccd::gui
