#include "gui/replay_dialog.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPushButton>

#include "gui/command_form.h"

namespace fccd::gui {

void show_replay_dialog(QWidget* parent, std::function<void(const QString&)> done) {
    auto* dialog = new QDialog{parent};
    dialog->setObjectName("replay");
    dialog->setWindowTitle("Replay a capture");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* form = new CommandForm{"replay"};
    const QLineEdit* capture = form->add_box(
        "Capture", {"capture", "", Parameter::Type::path, "", "", "", "A pcap or pcapng file."});
    for (const auto& [label, name] :
         {std::pair{"Geometry", "geometry"}, {"Dark", "dark"}, {"Sigma", "sigma"}, {"Storage", "storage"}}) {
        form->add_setting(label, name);
    }
    const QLineEdit* out = form->add_setting("New run file", "out");
    auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
    QPushButton* start = buttons->addButton("Replay", QDialogButtonBox::ActionRole);
    start->setObjectName("start");
    auto* layout = new QVBoxLayout{dialog};
    layout->addWidget(form);
    layout->addWidget(buttons);
    start->setDefault(true);

    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(start, &QPushButton::clicked, dialog, [=, done = std::move(done)] {
        start->setEnabled(false);
        form->on_end = [=, run_file = out->text()](bool made) {
            start->setEnabled(true);
            if (made) {
                dialog->accept();
                done(run_file);
            }
        };
        form->run({"--", capture->text()});
    });
    dialog->resize(dialog->fontMetrics().averageCharWidth() * 90, dialog->sizeHint().height());
    dialog->show();
}

}  // namespace fccd::gui
