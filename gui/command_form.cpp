#include "gui/command_form.h"

#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

#include "gui/controls.h"
#include "gui/own_process.h"
#include "gui/widgets/look.h"

namespace fccd::gui {

CommandForm::CommandForm(const std::string& command)
    : defaults_{command}, form_{new QFormLayout}, output_{new QPlainTextEdit} {
    auto* layout = new QVBoxLayout{this};
    layout->addLayout(form_);
    layout->addWidget(output_, 1);
    layout->addStretch();
    output_->hide();
    output_->setObjectName("output");
    output_->setReadOnly(true);
    connect(&process_, &QProcess::readyRead, this,
            [this] { output_->appendPlainText(process_.readAll().trimmed()); });
    connect(&process_, &QProcess::errorOccurred, this,
            [this] { output_->appendPlainText(process_.errorString()); });
    connect(&process_, &QProcess::finished, this, [this](int status, QProcess::ExitStatus ending) {
        // With status 3 frames were lost, which the file's window will say.
        on_end(ending == QProcess::NormalExit && (status == 0 || status == 3));
    });
}

CommandForm::~CommandForm() {
    process_.disconnect(this);
    process_.terminate();
    process_.waitForFinished();
}

QLineEdit* CommandForm::add_box(const QString& label, const Parameter& row) {
    auto* box = new QLineEdit;
    box->setObjectName(qt(row.name));
    box->setToolTip(tooltip_text(describe(row)));
    box->setPlaceholderText(qt(row.default_text.empty() ? row.range : row.default_text));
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
        list->setCurrentText(qt(row.default_text));
        connect(list, &QComboBox::currentTextChanged, box, &QLineEdit::setText);
        line->addWidget(list);
        box->hide();
    }
    connect(box, &QLineEdit::textChanged, this, [this] { on_change(); });
    form_->addRow(label, line);
    return box;
}

QLineEdit* CommandForm::add_setting(const QString& label, std::string_view name) {
    const Parameter* row = defaults_.find(name);
    return boxes_.emplace_back(row, add_box(label, *row)).second;
}

void CommandForm::add_row(QWidget* widget) {
    form_->addRow(widget);
}

std::vector<std::pair<const Parameter*, QString>> CommandForm::typed() const {
    std::vector<std::pair<const Parameter*, QString>> found;
    for (const auto& [row, box] : boxes_) {
        if (!box->text().isEmpty()) {
            found.emplace_back(row, box->text());
        }
    }
    return found;
}

Settings CommandForm::settings() const {
    Settings settings = defaults_;
    for (const auto& [row, text] : typed()) {
        settings.set(row->name, text.toStdString());
    }
    return settings;
}

void CommandForm::run(const QStringList& more) {
    QStringList arguments = qt(defaults_.command()).split(' ');
    for (const auto& [row, text] : typed()) {
        arguments << qt(row->flag()) + '=' + text;
    }
    prepare_own_process(process_, arguments << more);
    output_->show();
    output_->setPlainText("fccd " + arguments.join(' '));
    process_.setProcessChannelMode(QProcess::MergedChannels);
    process_.start();
}

}  // namespace fccd::gui
