#include "gui/replay_dialog.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

#include "gui/controls.h"
#include "gui/own_process.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

class ReplayDialog : public QDialog {
public:
    ReplayDialog(QWidget* parent, std::function<void(const QString&)> done)
        : QDialog{parent}, done_{std::move(done)} {
        setObjectName("replay");
        setWindowTitle("Replay a capture");
        setAttribute(Qt::WA_DeleteOnClose);
        capture_ = add_box("Capture", {.name = "capture",
                                       .commands{},
                                       .type = Parameter::Type::path,
                                       .default_text{},
                                       .range{},
                                       .unit{},
                                       .help = "A pcap or pcapng file."});
        const Settings defaults{"replay"};
        for (const auto& [label, name] : {std::pair{"Geometry", "geometry"},
                                          {"Dark", "dark"},
                                          {"Sigma", "sigma"},
                                          {"Storage", "storage"},
                                          {"New run file", "out"}}) {
            boxes_.emplace_back(defaults.find(name), add_box(label, *defaults.find(name)));
        }
        output_->setReadOnly(true);
        auto* buttons = new QDialogButtonBox{QDialogButtonBox::Cancel};
        start_ = buttons->addButton("Replay", QDialogButtonBox::ActionRole);
        start_->setObjectName("start");
        start_->setDefault(true);
        form_->addRow(output_);
        form_->addRow(buttons);
        resize(fontMetrics().averageCharWidth() * 90, sizeHint().height());

        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(start_, &QPushButton::clicked, this, [this] { start(); });
        connect(&process_, &QProcess::readyRead, this,
                [this] { output_->appendPlainText(process_.readAll().trimmed()); });
        connect(&process_, &QProcess::errorOccurred, this,
                [this] { output_->appendPlainText(process_.errorString()); });
        connect(&process_, &QProcess::finished, this, [this](int status, QProcess::ExitStatus ending) {
            start_->setEnabled(true);
            // With status 3 frames were lost, which the file's window will say.
            if (ending == QProcess::NormalExit && (status == 0 || status == 3)) {
                accept();
                done_(run_file_);
            }
        });
    }

    ~ReplayDialog() override {
        // Asked to stop, a replay closes its file.
        process_.disconnect(this);
        process_.terminate();
        process_.waitForFinished();
    }
    ReplayDialog(const ReplayDialog&) = delete;
    ReplayDialog& operator=(const ReplayDialog&) = delete;

private:
    QLineEdit* add_box(const QString& label, const Parameter& row) {
        auto* box = new QLineEdit{qt(row.default_text)};
        box->setObjectName(qt(row.name));
        box->setToolTip(tooltip_text(describe(row)));
        box->setPlaceholderText(qt(row.range));
        auto* line = new QHBoxLayout;
        line->addWidget(box);
        if (row.type == Parameter::Type::path) {
            auto* browse = new QPushButton{"Choose…"};
            line->addWidget(browse);
            connect(browse, &QPushButton::clicked, this, [this, box, label, is_new = row.name == "out"] {
                const QString path = is_new ? QFileDialog::getSaveFileName(this, label, {}, {}, nullptr,
                                                                           QFileDialog::DontConfirmOverwrite)
                                            : QFileDialog::getOpenFileName(this, label);
                box->setText(path.isEmpty() ? box->text() : path);
            });
        } else if (row.type == Parameter::Type::choice) {
            auto* list = new QComboBox;
            list->addItems(qt(row.range).split('|'));
            connect(list, &QComboBox::currentTextChanged, box, &QLineEdit::setText);
            line->addWidget(list);
            box->hide();
        }
        form_->addRow(label, line);
        return box;
    }

    void start() {
        QStringList arguments{"replay"};
        for (const auto& [row, box] : boxes_) {
            if (!box->text().isEmpty()) {
                arguments << qt(row->flag()) + '=' + box->text();
            }
        }
        run_file_ = boxes_.back().second->text();
        output_->clear();
        start_->setEnabled(false);
        prepare_own_process(process_, arguments << "--" << capture_->text());
        process_.setProcessChannelMode(QProcess::MergedChannels);
        process_.start();
    }

    std::function<void(const QString&)> done_;
    QFormLayout* form_ = new QFormLayout{this};
    QLineEdit* capture_ = nullptr;
    std::vector<std::pair<const Parameter*, QLineEdit*>> boxes_;
    QPlainTextEdit* output_ = new QPlainTextEdit;
    QPushButton* start_ = nullptr;
    QString run_file_;
    QProcess process_;
};

}  // namespace

void show_replay_dialog(QWidget* parent, std::function<void(const QString&)> done) {
    (new ReplayDialog{parent, std::move(done)})->show();
}

}  // namespace fccd::gui
