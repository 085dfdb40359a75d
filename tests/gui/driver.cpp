#include "tests/gui/driver.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QTemporaryDir>
#include <QTimer>

#include "daemon/station/serve.h"
#include "gui/own_process.h"
#include "tools/emulator/cin_server.h"

namespace fccd::test {
namespace {

template <typename Dialog>
void on_next_dialog(const std::function<void(Dialog&)>& act) {
    auto* timer = new QTimer{qApp};
    QObject::connect(timer, &QTimer::timeout, [timer, act] {
        if (auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget())) {
            timer->stop();
            act(*dialog);
        }
    });
    timer->start(5);
}

}  // namespace

void wait_until(const std::function<bool()>& condition, std::source_location where) {
    if (!QTest::qWaitFor(condition, 20'000)) {
        throw std::runtime_error{std::format("waited in vain at {}:{}", where.file_name(), where.line())};
    }
}

void run_fccd(const QStringList& arguments, int status) {
    QProcess process;
    gui::prepare_own_process(process, arguments);
    process.start();
    if (!process.waitForFinished(60'000) || process.exitCode() != status) {
        throw std::runtime_error{process.readAllStandardError().toStdString()};
    }
}

QString name_of(const std::filesystem::path& path) {
    return QString::fromStdString(path.string());
}

Driver::Driver(const gui::ViewerOptions& options) : window{gui::open_window(options)} {
    wait_until([this] { return window->isActiveWindow(); });
    QTest::qWait(30);
}

void Driver::click(const QString& name) const {
    const auto* action = window->findChild<QAction*>(name);
    auto* button = window->findChild<QAbstractButton*>(name);
    for (QObject* user : action != nullptr ? action->associatedObjects() : QObjectList{}) {
        button = button != nullptr ? button : qobject_cast<QAbstractButton*>(user);
    }
    if (button == nullptr) {
        throw std::logic_error{"the window has no button for " + name.toStdString()};
    }
    wait_until([button] { return button->isEnabled() && button->isVisible(); });
    QTest::mouseClick(button, Qt::LeftButton);
}

void Driver::type(const QString& box, const QString& text) const {
    auto& widget = find(box);
    wait_until([&] { return widget.isEnabled(); });
    widget.setFocus();
    QTest::keySequence(&widget, QKeySequence::SelectAll);
    QTest::keyClicks(&widget, text);
    QTest::keyClick(&widget, Qt::Key_Tab);
}

void Driver::choose(const QString& list, const QString& text) const {
    auto& box = find<QComboBox>(list);
    wait_until([&] { return box.isEnabled(); });
    box.showPopup();
    QWidget* popup = QApplication::activePopupWidget()->focusWidget();
    QTest::keyClick(popup, Qt::Key_Home);
    for (int step = 0; step < box.count() && box.view()->currentIndex().data() != text; ++step) {
        QTest::keyClick(popup, Qt::Key_Down);
    }
    QTest::keyClick(popup, Qt::Key_Return);
    window->activateWindow();  // with no window manager, nobody else does
    wait_until([this] { return window->isActiveWindow(); });
    ASSERT_EQ(box.currentText(), text);
}

void Driver::raise(const QString& panel) const {
    find<QDockWidget>(panel).raise();
    QTest::qWait(30);
}

void Driver::drag_on_image(QPointF from, QPointF to) const {
    drag(view(), view().transform().map(from), view().transform().map(to));
}

void wait_for_message(const Driver& driver, const std::string& part) {
    wait_until([&] { return driver.text("message").contains(part) && driver.text("state") == "Idle"; });
}

void take_darks(const Driver& driver) {
    driver.click("Dark1:Take");
    wait_for_message(driver, "the darks are taken");
}

void start_run(const Driver& driver, int frames) {
    driver.choose("cam1:ImageMode", "Multiple");
    driver.type("cam1:NumImages", QString::number(frames));
    driver.click("cam1:Acquire");
}

void drag(QWidget& widget, QPointF from, QPointF to) {
    QWidget* under = widget.childAt(from.toPoint()) != nullptr ? widget.childAt(from.toPoint()) : &widget;
    QTest::mousePress(under, Qt::LeftButton, {}, under->mapFrom(&widget, from).toPoint());
    QTest::mouseMove(under, under->mapFrom(&widget, to).toPoint());
    QTest::mouseRelease(under, Qt::LeftButton, {}, under->mapFrom(&widget, to).toPoint());
}

void answer_next_question(const QString& button) {
    on_next_dialog<QMessageBox>([button](QMessageBox& box) {
        for (QAbstractButton* each : box.buttons()) {
            if (each->text().remove('&').startsWith(button)) {
                QTest::mouseClick(each, Qt::LeftButton);
                return;
            }
        }
        ADD_FAILURE() << "no such answer to: " << box.text().toStdString();
        box.reject();
    });
}

void name_next_file(const std::filesystem::path& path) {
    on_next_dialog<QFileDialog>([path](QFileDialog& dialog) {
        auto* box = dialog.findChild<QLineEdit*>("fileNameEdit");
        box->setText(name_of(path));
        QTest::keyClick(box, Qt::Key_Return);
    });
}

LocalDaemon::LocalDaemon(const std::string& faults, const std::string& scene)
    : thread_{[this, faults, scene] {
          Settings emulated{"emulate"};
          emulated.set("geometry", "960x92");
          emulated.set("powered", "true");
          emulated.set("faults", faults);
          emulated.set("scene", scene);
          CinServer camera{emulated, Endpoint::parse("127.0.0.1:0", "")};
          Settings settings{"serve"};
          for (const auto& [name, text] : NamedValues{{"geometry", "960x92"},
                                                      {"control", camera.control_address().text()},
                                                      {"camera", camera.data_address().text()},
                                                      {"listen", "127.0.0.1:0"},
                                                      {"wait_scale", "0.01"},
                                                      {"ring_mib", "64"},
                                                      {"dark_frames", "20"},
                                                      {"data_root", (folder / "").string()}}) {
              settings.set(name, to_text(text));
          }
          MPIFCCD engine;
          serve(
              engine, settings, &camera,
              [this](Station& station) {
                  station_ = &station;
                  return nullptr;
              },
              quit_);
      }} {
    wait_until([this] { return station_ != nullptr; });
}

}  // namespace fccd::test

int main(int argc, char** argv) {
    testing::InitGoogleMock(&argc, argv);
    const QTemporaryDir settings;
    qputenv("XDG_CONFIG_HOME", settings.path().toUtf8());
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application{argc, argv};
    fccd::gui::set_up_application(/*remember=*/true);
    return RUN_ALL_TESTS();
}
