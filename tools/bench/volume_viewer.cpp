// Times the viewer on a volume, from the mouse's move until the 3D view of 1024x1024 pixels is painted.
// usage: fccd_volume_viewer_bench VOLUME

#include <QApplication>
#include <QComboBox>
#include <QMouseEvent>
#include <QSlider>
#include <QTimer>
#include <print>

#include "gui/open_window.h"
#include "gui/pyramid/volume_view.h"
#include "processing/core/text.h"

int main(int argc, char** argv) try {
    using namespace fccd;
    const QApplication application{argc, argv};
    gui::set_up_application(/*remember=*/false);
    const gui::Window& window = *gui::open_window({.file = QApplication::arguments().value(1).toStdString()});
    const auto wait_until = [](const auto& condition) {
        while (!condition()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        return seconds_now();
    };
    auto& view = dynamic_cast<gui::VolumeView&>(*window.findChild<QWidget*>("volume"));
    view.setFixedSize(1024, 1024);
    int pictures = 0;
    int finished = 0;
    view.on_picture = [&](const QString& caption) {
        view.repaint();
        ++pictures;
        finished += caption.endsWith("…") ? 0 : 1;
    };
    std::print(R"({{"first_slice": {})", wait_until([&] { return window.has_picture(); }));
    std::print(R"(, "first_3d": {})", wait_until([&] { return pictures > 0; }));
    std::print(R"(, "finest_3d": {})", wait_until([&] { return finished > 0; }));

    QPointF place;
    const auto send = [&](QEvent::Type type) {
        QMouseEvent event{type, place, place, Qt::LeftButton, Qt::LeftButton, {}};
        QApplication::sendEvent(&view, &event);
    };
    for (const auto& [name, mode, opacity] :
         {std::tuple{"composite", 0, 0}, {"faint", 0, -50}, {"maximum", 1, 0}}) {
        window.findChild<QSlider*>("opacity")->setValue(opacity);
        window.findChild<QComboBox*>("mode")->setCurrentIndex(mode);
        constexpr int turns = 10;
        double start = seconds_now();
        for (finished = 0; finished < turns;
             wait_until([&, before = finished] { return finished > before; })) {
            send(QEvent::MouseButtonPress);
            place.rx() += 90;
            send(QEvent::MouseMove);
            send(QEvent::MouseButtonRelease);
        }
        std::print(R"(, "{}_per_s": {})", name, turns / (seconds_now() - start));

        QTimer hand;
        QObject::connect(&hand, &QTimer::timeout, [&] {
            place.rx() += 3;
            send(QEvent::MouseMove);
        });
        send(QEvent::MouseButtonPress);
        hand.start(8);
        start = seconds_now();
        pictures = 0;
        const double end = wait_until([&] { return seconds_now() > start + 1.5; });
        std::print(R"(, "{}_dragging_per_s": {})", name, pictures / (end - start));
    }
    std::println("}}");
    gui::delete_windows();
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
