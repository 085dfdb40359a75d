#include <QFormLayout>
#include <QLabel>

#include "daemon/station/view_channels.h"
#include "gui/controls.h"
#include "gui/operation.h"
#include "gui/panels/panels.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

struct Line {
    QString text;
    Alarm alarm = Alarm::none;
};

void add_line(QFormLayout& form, Monitor& monitor, const QString& label, std::vector<std::string> channels,
              Line (*line_of)(const Monitor&)) {
    QLabel* value = plain_label(label);
    form.addRow(label, value);
    monitor.watch(std::move(channels), value, [&monitor, value, line_of] {
        const Line line = monitor.connected() ? line_of(monitor) : Line{"unknown"};
        show_text(*value, line.text, line.alarm);
    });
}

Line frames_line(const Monitor& monitor) {
    return {QString{"%1 whole, %2 partial, %3 missing"}.arg(
                number_text(monitor.number("Status1:FramesWhole_RBV")),
                number_text(monitor.number("Status1:FramesPartial_RBV")),
                number_text(monitor.number("Status1:FramesMissing_RBV"))),
            std::max(monitor.alarm("Status1:FramesPartial_RBV"), monitor.alarm("Status1:FramesMissing_RBV"))};
}

Line rate_line(const Monitor& monitor) {
    QString text =
        QString{"%1 frames/s"}.arg(is_busy(monitor) ? monitor.number("cam1:ArrayRate_RBV") : 0, 0, 'f', 1);
    if (const double occupancy = monitor.number("Sparse1:Occupancy_RBV"); occupancy > 0) {
        text += QString{", %1% of pixels kept"}.arg(100 * occupancy, 0, 'g', 3);
    }
    return {text, monitor.alarm("Sparse1:Occupancy_RBV")};
}

Line queues_line(const Monitor& monitor) {
    Line line{QString{"ring %1% full"}.arg(monitor.number("cam1:FrameBuffer_RBV")),
              monitor.alarm("cam1:FrameBuffer_RBV")};
    double fullest = 0;
    for (const std::string writer : {"Sparse1:", "HDF1:"}) {
        if (monitor.on(writer + "Capture_RBV")) {
            fullest = std::max(fullest, monitor.number(writer + "QueueUse_RBV"));
            line.alarm = std::max(line.alarm, monitor.alarm(writer + "QueueUse_RBV"));
        }
    }
    line.text += QString{", writer %1% full"}.arg(fullest);
    return line;
}

Line dark_line(const Monitor& monitor) {
    if (!monitor.on("Dark1:Valid_RBV")) {
        return {"none of this geometry", Alarm::minor};
    }
    const double seconds = 3600 * monitor.number("Dark1:Age_RBV");
    return {seconds < 100 ? "just taken" : duration_text(seconds) + " old", monitor.alarm("Dark1:Age_RBV")};
}

Line disk_line(const Monitor& monitor) {
    constexpr double usual_occupancy = 0.125;
    constexpr double short_of_time_s = 600;
    const double gigabytes = monitor.number("Status1:DiskFree_RBV");
    const double measured = monitor.number("Sparse1:Occupancy_RBV");
    const double pixels = monitor.number("cam1:SizeX") * monitor.number("cam1:SizeY");
    const double seconds =
        1e9 * gigabytes / frame_rate(monitor) /
        frame_bytes(chosen_storage(monitor), pixels, measured > 0 ? measured : usual_occupancy);
    return {QString{"%1 GB, about %2 of running"}
                .arg(gigabytes, 0, 'f', gigabytes < 10 ? 1 : 0)
                .arg(duration_text(seconds)),
            std::max(monitor.alarm("Status1:DiskFree_RBV"),
                     seconds < short_of_time_s ? Alarm::minor : Alarm::none)};
}

/// The frame totals, and under them each counter that is a fault, with its cure.
void add_books(QFormLayout& form, Monitor& monitor) {
    add_line(form, monitor, "Frames", {"Status1:Frames"}, frames_line);
    QLabel* causes = plain_label("causes", /*wrapping=*/true);
    form.addRow(causes);
    monitor.watch({"Status1:Frames", "Status1:Packets", "Status1:Pixels", "Status1:Baseline"},
                  form.parentWidget(), [&monitor, &form, causes] {
                      QStringList lines;
                      for (const CounterInfo& counter : counter_table()) {
                          if (const double count = monitor.number(counter_channel(counter.name));
                              count > 0 && !counter.advice.empty()) {
                              lines << QString{"• %1 %2. %3"}.arg(number_text(count), qt(counter.counts),
                                                                  qt(counter.advice));
                          }
                      }
                      if (const double unsent = monitor.number("Status1:FramesMissing_RBV") -
                                                monitor.number("Status1:FramesDroppedByRing_RBV") -
                                                monitor.number("Status1:FramesWrongLength_RBV") -
                                                monitor.number("Status1:FramesFailed_RBV");
                          unsent > 0) {
                          lines << QString{"• %1 frames never arrived."}.arg(number_text(unsent));
                      }
                      causes->setText(lines.join('\n'));
                      form.setRowVisible(causes, !lines.isEmpty());
                  });
}

}  // namespace

QWidget* make_health_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* panel = new QWidget;
    QFormLayout& form = *make_form(panel);
    add_line(form, monitor, "Rate", {"cam1:ArrayRate", "Sparse1:Occupancy", "Status1:State"}, rate_line);
    add_line(form, monitor, "Queues",
             {"cam1:FrameBuffer", "Sparse1:Queue", "HDF1:Queue", "Sparse1:Capture", "HDF1:Capture"},
             queues_line);
    add_line(form, monitor, "Dark", {"Dark1:"}, dark_line);
    add_line(form, monitor, "Disk", {"Status1:Disk", "cam1:", "Sparse1:", "HDF1:"}, disk_line);
    add_books(form, monitor);
    return scrolling(panel);
}

QWidget* make_file_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* panel = new QWidget;
    QFormLayout& form = *make_form(panel);
    add_fields(form, monitor, {{"Kind", "File1:Storage_RBV"}});
    if (monitor.text("File1:Storage_RBV") != "dark") {
        add_fields(form, monitor, {{"End", "File1:Ending_RBV"}, {"Rate", "File1:Rate_RBV"}});
        add_books(form, monitor);
    }
    QLabel* details = make_read_out(monitor, "File1:Details_RBV");
    details->setTextInteractionFlags(Qt::TextSelectableByMouse);
    form.addRow(make_heading("Settings"));
    form.addRow(details);
    return scrolling(panel);
}

}  // namespace fccd::gui
