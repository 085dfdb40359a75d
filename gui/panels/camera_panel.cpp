#include <QFormLayout>
#include <QLabel>

#include "gui/controls.h"
#include "gui/operation.h"
#include "gui/panels/panels.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

QLayout* in_a_row(std::initializer_list<QWidget*> widgets) {
    auto* row = new QHBoxLayout;
    row->setSpacing(3);
    for (QWidget* widget : widgets) {
        row->addWidget(widget, row->count() == 0 ? 1 : 0);
    }
    return row;
}

}  // namespace

QWidget* make_camera_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* panel = new QWidget;
    QFormLayout& form = *make_form(panel);

    QLabel* notice = plain_label("interlock", /*wrapping=*/true);
    form.addRow(notice);
    monitor.watch(obstacle_channels(), panel, [&monitor, &form, notice] {
        QString text = obstacle(monitor, "cam1:Power", /*on=*/false);
        text = text.isEmpty() ? monitor.text("cam1:Interlock_RBV") : text;
        show_text(*notice, text, Alarm::minor);
        form.setRowVisible(notice, !text.isEmpty());
    });
    add_fields(form, monitor, {{"Answers", "cam1:Connected_RBV"}});
    form.addRow(in_a_row(
        {new QWidget,
         make_button(
             monitor, "cam1:Boot", "Power up",
             {.question =
                  "This powers the camera down, loads all four files, and puts bias on the sensor. The "
                  "bias file of another sensor can destroy this one. Power up?"}),
         make_button(monitor, "cam1:Power", "Power down",
                     {.on = false,
                      .question = "This switches off the sensor, the head and the main rails, and ends any "
                                  "run. Power down?"})}));
    add_fields(form, monitor, {{"Main rails", "cam1:Power_RBV"}});
    for (const auto& [label, name] :
         {std::pair{"Head", "cam1:FPPower"}, {"Bias, clocks", "cam1:CameraPwr"}}) {
        const QString part = QString{label}.toLower().replace(",", " and");
        form.addRow(
            label,
            in_a_row(
                {make_read_out(monitor, std::string{name} + "_RBV"),
                 make_button(
                     monitor, name, "On",
                     {.question =
                          "Power on a warm sensor, or wrong bias values, can destroy it. Switch on the " +
                          part + "?"}),
                 make_button(monitor, name, "Off",
                             {.on = false,
                              .question = "A run that is under way will get no more signal. Switch off the " +
                                          part + "?"})}));
    }
    add_fields(form, monitor, {{"Gain", "cam1:FCRICGain"}, {"Clock", "cam1:FClk"}});

    form.addRow(make_heading("Files"));
    for (const auto& [label, path, upload] : {std::tuple{"Firmware", "cam1:FirmwarePath", "cam1:FwUpload"},
                                              {"Timing", "cam1:ClockPath", "cam1:ClockUpload"},
                                              {"fCRIC", "cam1:FCRICPath", "cam1:FCRICUpload"},
                                              {"Bias", "cam1:BiasPath", "cam1:BiasUpload"}}) {
        const QString question =
            QString{"%1: a file that was not made for this very camera can damage it. Send it?"}.arg(label);
        form.addRow(label, in_a_row({make_field(monitor, path),
                                     make_button(monitor, upload, "Send", {.question = question})}));
    }
    return scrolling(panel);
}

}  // namespace fccd::gui
