#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QStackedWidget>
#include <QToolButton>

#include "gui/controls.h"
#include "gui/panels/panels.h"
#include "gui/widgets/look.h"
#include "gui/xpcs/ring_editor.h"
#include "gui/xpcs/xpcs_views.h"

namespace fccd::gui {
namespace {

/// One of several pages, chosen from a list, beside which `control` may stand.
QWidget* make_pages(const QString& name, std::initializer_list<std::pair<const char*, QWidget*>> pages,
                    QWidget* control = nullptr) {
    auto* list = new QComboBox;
    list->setObjectName(name);
    auto* stack = new QStackedWidget;
    for (const auto& [title, page] : pages) {
        list->addItem(title);
        stack->addWidget(page);
    }
    QObject::connect(list, &QComboBox::currentIndexChanged, stack, &QStackedWidget::setCurrentIndex);
    auto* row = new QHBoxLayout;
    row->addWidget(list);
    row->addStretch();
    if (control != nullptr) {
        row->addWidget(control);
    }
    auto* panel = new QWidget;
    auto* layout = new QVBoxLayout{panel};
    layout->setContentsMargins(4, 4, 4, 4);
    layout->addLayout(row);
    layout->addWidget(stack, 1);
    return panel;
}

void add_editor(QFormLayout& form, const Workspace& workspace, QWidget* panel) {
    auto* editor = new RingEditor{workspace.monitor, workspace.pane.view(), panel};
    auto* shown = new QCheckBox{"Edit on the image"};
    shown->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    shown->setObjectName("edit rings");
    shown->setToolTip("Shows the bins. Drag the beam's cross, the two orange rings, and the mask's shapes.");
    QObject::connect(shown, &QCheckBox::toggled, editor, [editor](bool on) { editor->set_shown(on); });
    form.addRow(shown);

    auto* row = new QHBoxLayout;
    row->setSpacing(2);
    const auto add = [&](const QString& text, const QString& help, const std::function<void()>& act) {
        auto* button = new QToolButton;
        button->setText(text);
        button->setObjectName("mask " + text);
        button->setToolTip(help);
        QObject::connect(button, &QToolButton::clicked, editor, [shown, act] {
            shown->setChecked(true);
            act();
        });
        row->addWidget(button);
    };
    add("Box", "Draw a rectangle to leave out", [editor] { editor->draw_mask(Shape::Kind::rectangle); });
    add("Disc", "Draw a circle to leave out, from its centre",
        [editor] { editor->draw_mask(Shape::Kind::circle); });
    add("Undo", "Remove the last shape", [editor] { editor->remove_last_mask(); });
    form.addRow("Mask", row);
}

}  // namespace

QWidget* make_xpcs_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* panel = new QWidget;
    QFormLayout& form = *make_form(panel);
    form.addRow("Correlate", make_field(monitor, "Xpcs1:Enable"));
    QLabel* fault = plain_label("qmap message", /*wrapping=*/true);
    form.addRow(fault);
    monitor.watch({"Xpcs1:QmapMessage"}, panel, [&monitor, &form, fault] {
        show_text(*fault, monitor.text("Xpcs1:QmapMessage_RBV"), Alarm::minor);
        form.setRowVisible(fault, !fault->text().isEmpty());
    });
    add_fields(form, monitor, {{"Distance", "Xpcs1:Distance"}, {"Energy", "Xpcs1:Energy"}});
    add_editor(form, workspace, panel);
    add_fields(form, monitor,
               {{"Beam x", "Xpcs1:BeamX"},
                {"Beam y", "Xpcs1:BeamY"},
                {"q min", "Xpcs1:QMin"},
                {"q max", "Xpcs1:QMax"},
                {"Rings", "Xpcs1:Rings"},
                {"Sectors", "Xpcs1:Sectors"},
                {"Spacing", "Xpcs1:Spacing"},
                {"Fit", "Xpcs1:Fit"},
                {"Two-time", "Xpcs1:TwoTimeBins"},
                {"Normalise", "Xpcs1:Normalise"},
                {"Photons", "Xpcs1:Photons"},
                {"Qmap file", "Xpcs1:QmapPath"}});
    form.addRow("", make_button(monitor, "Xpcs1:Restart", "Start afresh"));
    return scrolling(panel);
}

QWidget* make_g2_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    QWidget* panel = make_pages("g2 page",
                                {{"One bin", make_g2_of_bin(monitor)},
                                 {"Across q", make_g2_of_all(monitor)},
                                 {"Rate against q²", make_rates(monitor)}},
                                make_bin_choice(monitor));
    panel->layout()->addWidget(make_xpcs_summary(monitor));
    return panel;
}

QWidget* make_two_time_panel(const Workspace& workspace) {
    return make_two_time(workspace.monitor);
}

QWidget* make_saxs_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    return make_pages("saxs page", {{"I(q) and stability", make_saxs_curve(monitor)},
                                    {"Mean image", make_saxs_image(monitor)},
                                    {"Intensity over time", make_intensity(monitor)},
                                    {"Photon histogram", make_photon_histogram(monitor)}});
}

}  // namespace fccd::gui
