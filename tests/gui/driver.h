#pragma once

#include <gmock/gmock.h>

#include <QAction>
#include <QLabel>
#include <QPointer>
#include <QTest>
#include <source_location>
#include <stdexcept>
#include <thread>

#include "gui/open_window.h"
#include "gui/widgets/image_view.h"
#include "tests/support/scratch_folder.h"

/// Works the viewer's real widgets, with a mouse and a keyboard.
namespace fccd::test {

/// Runs the event loop until `condition` holds, and throws if it does not within 20 s.
void wait_until(const std::function<bool()>& condition,
                std::source_location where = std::source_location::current());
/// Runs the program fccd, and throws unless it ends with `status`.
void run_fccd(const QStringList& arguments, int status = 0);
[[nodiscard]] QString name_of(const std::filesystem::path& path);

/// Holds a window open.
class Driver {
public:
    explicit Driver(const gui::ViewerOptions& options);
    ~Driver() { gui::delete_windows(); }
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    template <typename T = QWidget>
    [[nodiscard]] T& find(const QString& name) const {
        // The centre first, as the panels have image panes too.
        for (QObject* child :
             window->centralWidget()->findChildren<QObject*>(name) + window->findChildren<QObject*>(name)) {
            if (auto* found = dynamic_cast<T*>(child)) {
                return *found;
            }
        }
        throw std::logic_error{"the window has no " + name.toStdString()};
    }
    [[nodiscard]] std::string text(const QString& label) const {
        return find<QLabel>(label).text().toStdString();
    }
    [[nodiscard]] gui::ImageView& view() const { return find<gui::ImageView>("image"); }

    /// Clicks the button of that name, or of the action of that name, once it can be used.
    void click(const QString& name) const;
    void type(const QString& box, const QString& text) const;
    void choose(const QString& list, const QString& text) const;
    void raise(const QString& panel) const;
    /// Between two places of the image.
    void drag_on_image(QPointF from, QPointF to) const;

    QPointer<gui::Window> window;
};

/// Waits until the daemon has said this, and is idle.
void wait_for_message(const Driver& driver, const std::string& part);
void take_darks(const Driver& driver);
void start_run(const Driver& driver, int frames);

void drag(QWidget& widget, QPointF from, QPointF to);
/// Presses the button with this text in the next message box.
void answer_next_question(const QString& button);
/// Types this name into the next file dialog.
void name_next_file(const std::filesystem::path& path);

/// A daemon in this process, with an emulated camera of 960x92 pixels.
class LocalDaemon {
public:
    explicit LocalDaemon(const std::string& faults = "", const std::string& scene = "hits");
    ~LocalDaemon() { quit_ = true; }
    LocalDaemon(const LocalDaemon&) = delete;
    LocalDaemon& operator=(const LocalDaemon&) = delete;

    [[nodiscard]] Station& station() const { return *station_; }
    [[nodiscard]] std::string text(std::string_view name) const {
        return to_text(station().read(name).value);
    }

    ScratchFolder folder;

private:
    StopFlag quit_{false};
    std::atomic<Station*> station_ = nullptr;
    std::jthread thread_;
};

}  // namespace fccd::test
