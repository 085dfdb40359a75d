#include <QComboBox>
#include <QFormLayout>
#include <QLabel>

#include "gui/controls.h"
#include "gui/operation.h"
#include "gui/panels/panels.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

void add_file_rows(QFormLayout& form, Monitor& monitor, QWidget* panel) {
    auto* storage = new QComboBox;
    storage->setObjectName("storage");
    storage->addItems({"Sparse", "Dense", "Raw"});
    QObject::connect(storage, &QComboBox::activated, panel,
                     [&monitor](int index) { choose_storage(monitor, static_cast<Storage>(index)); });
    form.addRow("Storage", storage);

    // Each writer has its own names, and those of the chosen one are shown.
    const int first_row = form.rowCount();
    for (const std::string writer : {"Sparse1:", "HDF1:"}) {
        add_fields(form, monitor,
                   {{"Folder", writer + "FilePath"},
                    {"Name", writer + "FileName"},
                    {"Next number", writer + "FileNumber"}});
    }
    const int rows_each = (form.rowCount() - first_row) / 2;
    monitor.watch(obstacle_channels(), panel, [&monitor, &form, storage, first_row, rows_each] {
        const Storage chosen = chosen_storage(monitor);
        const QString why_not = obstacle(monitor, "Sparse1:AutoSave");
        storage->setCurrentIndex(static_cast<int>(chosen));
        storage->setEnabled(why_not.isEmpty());
        storage->setToolTip(
            tooltip_text(why_not.isEmpty() ? describe(*Settings{"acquire"}.find("storage")) : why_not));
        for (int row = 0; row < 2 * rows_each; ++row) {
            form.setRowVisible(first_row + row, (row < rows_each) == (chosen == Storage::sparse));
        }
    });
}

}  // namespace

QWidget* make_acquire_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* panel = new QWidget;
    QFormLayout& form = *make_form(panel);
    add_fields(form, monitor,
               {{"Exposure", "cam1:AcquireTime"},
                {"Period", "cam1:AcquirePeriod"},
                {"Mode", "cam1:ImageMode"},
                {"Frames", "cam1:NumImages"},
                {"Trigger", "cam1:TriggerMode"},
                {"Rows", "cam1:SizeY"},
                {"Overscan", "cam1:OverscanCols"},
                {"Darks", "Dark1:NumFrames"},
                {"Sigma", "Sparse1:Sigma"}});
    form.addRow(make_heading("File"));
    add_file_rows(form, monitor, panel);

    QLabel* hint = plain_label("hint", /*wrapping=*/true);
    form.addRow(hint);
    std::vector<std::string> channels = obstacle_channels();
    channels.insert(channels.end(), {"cam1:ImageMode", "cam1:NumImages"});
    monitor.watch(channels, panel, [&monitor, hint] {
        if (is_busy(monitor)) {
            show_text(*hint, "Changes apply to the next run.");
        } else if (const QString why_not = obstacle(monitor, "cam1:Acquire"); !why_not.isEmpty()) {
            show_text(*hint, why_not, Alarm::minor);
        } else if (const QString mode = monitor.text("cam1:ImageMode"); mode == "Multiple") {
            show_text(*hint, QString{"Acquire will save %1 frames."}.arg(monitor.text("cam1:NumImages")));
        } else {
            show_text(*hint, mode == "Single"
                                 ? "Acquire will save one frame. For more, choose the mode Multiple."
                                 : "Acquire will save frames until it is stopped.");
        }
    });
    return scrolling(panel);
}

}  // namespace fccd::gui
