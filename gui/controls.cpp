#include "gui/controls.h"

#include <QAction>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QToolButton>
#include <QWheelEvent>

#include "gui/operation.h"
#include "gui/widgets/look.h"
#include "processing/core/text.h"

namespace fccd::gui {
namespace {

/// Scrolling past a list must not change the camera's settings.
class SteadyList : public QComboBox {
protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

QString tooltip_for(const Channel& channel, const QString& why_not) {
    return tooltip_text(
        QStringList{why_not, describe(channel.row), "PV: " + qt(channel.name())}.join('\n').trimmed());
}

QWidget* make_list(Monitor& monitor, const Channel& channel) {
    auto* list = new SteadyList;
    for (const std::string_view choice : split(channel.row.range, "|")) {
        list->addItem(qt(choice));
    }
    const auto show = [&monitor, &channel, list] { list->setCurrentText(monitor.text(channel.name())); };
    monitor.watch({std::string{channel.name()}, "cam1:StatusMessage"}, list, show);
    QObject::connect(list, &QComboBox::textActivated, list, [&monitor, &channel, show](const QString& text) {
        if (!monitor.write(channel.name(), text)) {
            show();
        }
    });
    return list;
}

QWidget* make_box(Monitor& monitor, const Channel& channel) {
    auto* box = new QLineEdit;
    const auto show = [&monitor, &channel, box] {
        if (const QString text = monitor.text(channel.name()); !box->isModified() && box->text() != text) {
            box->setText(text);
        }
    };
    monitor.watch({std::string{channel.name()}}, box, show);
    QObject::connect(box, &QLineEdit::editingFinished, box, [&monitor, &channel, box, show] {
        if (box->isModified()) {
            box->setModified(false);
            box->setProperty("refused", !monitor.write(channel.name(), box->text().trimmed()));
            // By then it shows what the daemon took, or again what it had.
            QTimer::singleShot(300, box, show);
        }
    });
    return box;
}

}  // namespace

QString describe(const Parameter& row) {
    QString text = qt(row.help);
    if ((row.type == Parameter::Type::integer || row.type == Parameter::Type::real) &&
        !row.range.contains("e300")) {
        text += QString{" From %1 to %2 %3"}
                    .arg(qt(row.limits().first), qt(row.limits().second), qt(row.unit))
                    .trimmed()
                    .prepend(' ') +
                '.';
    }
    return text.trimmed();
}

QWidget* make_field(Monitor& monitor, std::string_view name) {
    const Channel& channel = monitor.channel(name);
    QWidget* editor = channel.row.type == Parameter::Type::choice ? make_list(monitor, channel)
                                                                  : make_box(monitor, channel);
    editor->setObjectName(qt(name));
    editor->setMinimumWidth(50);
    monitor.watch(obstacle_channels(), editor, [&monitor, &channel, editor] {
        const QString why_not = obstacle(monitor, channel.name());
        editor->setEnabled(why_not.isEmpty());
        editor->setToolTip(tooltip_for(channel, why_not));
    });
    auto* field = new QWidget;
    auto* layout = new QHBoxLayout{field};
    layout->setContentsMargins({});
    layout->addWidget(editor, 1);
    if (!channel.row.unit.empty()) {
        layout->addWidget(new QLabel{qt(channel.row.unit)});
    }
    return field;
}

void add_fields(QFormLayout& form, Monitor& monitor,
                std::initializer_list<std::pair<QString, std::string_view>> labels_and_names) {
    for (const auto& [label, name] : labels_and_names) {
        form.addRow(label, monitor.channel(name).writable() ? make_field(monitor, name)
                                                            : make_read_out(monitor, name));
    }
}

QFormLayout* make_form(QWidget* parent) {
    auto* form = new QFormLayout{parent};
    form->setVerticalSpacing(3);
    form->setContentsMargins(6, 4, 6, 4);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

QLabel* make_heading(const QString& text) {
    auto* label = new QLabel{text};
    QFont font = label->font();
    font.setBold(true);
    label->setFont(font);
    label->setContentsMargins(0, 4, 0, 0);
    return label;
}

QLabel* make_read_out(Monitor& monitor, std::string_view name) {
    const Channel& channel = monitor.channel(name);
    QLabel* label = plain_label(qt(name), channel.row.type == Parameter::Type::path);
    label->setToolTip(tooltip_text(qt(channel.row.help)));
    monitor.watch({std::string{name}}, label, [&monitor, &channel, label] {
        const bool real = channel.row.type == Parameter::Type::real;
        const QString value =
            real ? number_text(monitor.number(channel.name())) : monitor.text(channel.name());
        show_text(*label, monitor.connected() ? (value + ' ' + qt(channel.row.unit)).trimmed() : "unknown",
                  monitor.alarm(channel.name()));
    });
    return label;
}

QAction* make_command(Monitor& monitor, std::string_view name, const QString& text, QWidget* owner,
                      CommandOptions options) {
    const Channel& channel = monitor.channel(name);
    auto* action = new QAction{text, owner};
    action->setObjectName(qt(name) + (options.on ? "" : " off"));
    monitor.watch(obstacle_channels(), action, [&monitor, &channel, action, on = options.on] {
        const QString why_not = obstacle(monitor, channel.name(), on);
        const QString keys = action->shortcut().isEmpty() ? "" : "Key: " + action->shortcut().toString();
        action->setEnabled(why_not.isEmpty());
        action->setToolTip(tooltip_for(channel, why_not.isEmpty() ? keys : why_not));
    });
    QObject::connect(action, &QAction::triggered, action,
                     [&monitor, &channel, owner, options = std::move(options)] {
                         // A value that is still being typed belongs to this command, which must not start
                         // without it.
                         if (auto* box = qobject_cast<QLineEdit*>(owner->window()->focusWidget());
                             box != nullptr && box->isModified() && options.on) {
                             Q_EMIT box->editingFinished();
                             if (box->property("refused").toBool()) {
                                 return;
                             }
                         }
                         if (!options.question.isEmpty() &&
                             QMessageBox::warning(owner, "The camera is at risk", options.question,
                                                  QMessageBox::Yes | QMessageBox::Cancel,
                                                  QMessageBox::Cancel) != QMessageBox::Yes) {
                             return;
                         }
                         if (options.perform) {
                             options.perform();
                         } else {
                             monitor.switch_to(channel.name(), options.on);
                         }
                     });
    return action;
}

QWidget* make_button(Monitor& monitor, std::string_view name, const QString& text, CommandOptions options) {
    auto* button = new QToolButton;
    button->setDefaultAction(make_command(monitor, name, text, button, std::move(options)));
    return button;
}

}  // namespace fccd::gui
