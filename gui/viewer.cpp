#include "gui/viewer.h"

#include <sys/resource.h>
#include <unistd.h>

#include <QApplication>
#include <QElapsedTimer>
#include <QPointer>
#include <QTimer>
#include <clocale>
#include <future>
#include <thread>

#include "gui/open_window.h"
#include "gui/widgets/export.h"
#include "processing/core/error.h"
#include "processing/core/log.h"

namespace fccd::gui {

using namespace std::chrono_literals;

namespace {

struct Shared {
    ViewerOptions options;
    std::promise<void> opened{};
    bool is_open = false;
    std::promise<void> ended{};
    std::shared_future<void> end = ended.get_future();
    std::atomic<bool> closing = false;
    DisplayFigures figures{};

    void fail(const std::exception_ptr& error) {
        if (!is_open) {
            opened.set_exception(error);
        }
        ended.set_exception(error);
    }
};

constexpr std::string_view without_display =
    "Run fccd serve without --gui, and fccd view --attach PREFIX where there is a display. For a picture of "
    "a file, "
    "use fccd view FILE --screenshot x.png";

std::atomic<bool> qt_abandoned = false;

/// Xlib and some versions of Qt call exit() when the display goes. The first thing that exit() does is to
/// destroy the calling thread's variables, and this one then never returns.
thread_local struct Lifeline {
    Shared* viewer = nullptr;

    Lifeline() = default;
    Lifeline(const Lifeline&) = delete;
    Lifeline& operator=(const Lifeline&) = delete;
    ~Lifeline() {  // NOLINT(bugprone-exception-escape): only if memory has run out
        hold("its display has gone");
    }

    void hold(std::string_view cause) const {
        if (viewer == nullptr) {
            return;
        }
        qt_abandoned = true;
        if (!viewer->is_open) {
            viewer->fail(std::make_exception_ptr(
                InputError{"the display cannot be opened. Check DISPLAY. {}", without_display}));
        } else {
            viewer->fail(std::make_exception_ptr(Error{"the viewer has ended: {}", cause}));
            if (viewer->options.quit_daemon) {
                log::warning(
                    "the viewer has ended: {}. The daemon runs on; to see it, run: fccd view --attach {}",
                    cause, viewer->options.prefix);
            }
        }
        while (true) {
            ::pause();
        }
    }
} lifeline;

void take_message(QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
    if (type == QtFatalMsg) {
        lifeline.hold(message.toStdString());
    }
    if (type == QtCriticalMsg || type == QtFatalMsg) {
        log::warning("Qt: {}", message.toStdString());
    }
}

void take_screenshot(Window& window, const ViewerOptions& options) {
    const auto run_for = [](std::chrono::milliseconds time) {
        QEventLoop loop;
        QTimer::singleShot(time, &loop, &QEventLoop::quit);
        loop.exec();
    };
    const auto answers = [&] { return options.station == nullptr || options.station->connected(); };
    QElapsedTimer waited;
    for (waited.start(); !(window.has_picture() && answers()) && waited.durationElapsed() < 3s;) {
        run_for(5ms);
    }
    if (!answers()) {
        throw InputError{"no daemon answers to the prefix {}. Check it, and --host", options.prefix};
    }
    for (QWidget* widget : window.findChildren<QWidget*>()) {
        if (options.page_only &&
            std::ranges::any_of(std::array{"QComboBox", "QCheckBox", "QSpinBox"},
                                [widget](const char* kind) { return widget->inherits(kind); })) {
            widget->hide();
        }
    }
    run_for(300ms);  // for the plots
    save_picture((options.page_only ? window.centralWidget() : &window)->grab().toImage(), options.screenshot,
                 options.overwrite);
}

void run_application(Shared& shared) {
    const ViewerOptions& options = shared.options;
    const bool unseen = !options.screenshot.empty();
    std::array<std::string, 3> words{"fccd", "-platform", "offscreen"};
    std::array arguments{words[0].data(), words[1].data(), words[2].data()};
    int count = unseen ? 3 : 1;
    qInstallMessageHandler(take_message);
    const QApplication application{count, arguments.data()};
    std::setlocale(LC_NUMERIC, "C");  // NOLINT(concurrency-mt-unsafe): Qt has just set it to the user's
    set_up_application(/*remember=*/!unseen);

    const QPointer<Window> window = open_window(options);
    shared.is_open = true;
    shared.opened.set_value();
    if (unseen) {
        take_screenshot(*window, options);
    } else {
        QTimer watch;
        QObject::connect(&watch, &QTimer::timeout, [&] {
            shared.figures = window ? window->figures() : shared.figures;
            if (shared.closing) {
                QCoreApplication::exit();
            }
        });
        watch.start(100ms);
        if (QApplication::exec() != 0) {
            lifeline.hold("its display has gone");
        }
    }
    shared.figures = window ? window->figures() : shared.figures;
    delete_windows();
}

class QtViewer final : public Viewer {
public:
    explicit QtViewer(ViewerOptions options);
    ~QtViewer() override { finish(); }
    QtViewer(const QtViewer&) = delete;
    QtViewer& operator=(const QtViewer&) = delete;

    void wait(const StopFlag& stop) override;
    DisplayFigures finish() override;

private:
    std::shared_ptr<Shared> shared_;
    std::thread thread_;
};

QtViewer::QtViewer(ViewerOptions options) : shared_{std::make_shared<Shared>(std::move(options))} {
    if (shared_->options.screenshot.empty() &&
        std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty)) {
        throw InputError{"there is no display: DISPLAY is not set. {}", without_display};
    }
    std::future<void> opened = shared_->opened.get_future();
    thread_ = std::thread{[shared = shared_] {
        ::setpriority(PRIO_PROCESS, 0, 0);  // not the acquisition's
        lifeline.viewer = shared.get();
        try {
            run_application(*shared);
            lifeline.viewer = nullptr;
            shared->ended.set_value();
        } catch (const std::exception&) {
            lifeline.viewer = nullptr;
            qt_abandoned = true;
            shared->fail(std::current_exception());
        }
    }};
    try {
        opened.get();
    } catch (...) {
        thread_.detach();
        throw;
    }
}

void QtViewer::wait(const StopFlag& stop) {
    while (!stop) {
        if (shared_->end.wait_for(100ms) == std::future_status::ready) {
            shared_->end.get();
            return;
        }
    }
}

DisplayFigures QtViewer::finish() {
    shared_->closing = true;
    if (!qt_abandoned && shared_->end.wait_for(5s) != std::future_status::ready) {
        qt_abandoned = true;
    }
    if (thread_.joinable()) {
        qt_abandoned ? thread_.detach() : thread_.join();
    }
    return qt_abandoned ? DisplayFigures{} : shared_->figures;
}

std::unique_ptr<Viewer> open(ViewerOptions options) {
    return std::make_unique<QtViewer>(std::move(options));
}

bool abandoned() {
    return qt_abandoned;
}

}  // namespace

extern "C" const ViewerModule fccd_viewer{open, abandoned};

}  // namespace fccd::gui
