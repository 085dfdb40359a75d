// Times jumps in the viewer, from the slider's move until the frame is painted.
// usage: fccd_viewer_bench RUN_FILE

#include <QApplication>
#include <QSlider>
#include <algorithm>
#include <print>
#include <random>

#include "gui/open_window.h"
#include "processing/core/text.h"

int main(int argc, char** argv) try {
    using namespace fccd;
    const QApplication application{argc, argv};
    gui::set_up_application(/*remember=*/false);
    const gui::Window& window = *gui::open_window({.file = QApplication::arguments().value(1).toStdString()});
    const auto wait_for_picture = [&](std::uint64_t before) {
        while (window.figures().pictures == before) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
    };
    wait_for_picture(0);
    const double first_picture = seconds_now();

    auto& slider = *window.findChild<QSlider*>("frame slider");
    std::mt19937 random{std::random_device{}()};
    std::vector<double> milliseconds(200);
    for (double& each : milliseconds) {
        const int step = std::uniform_int_distribution{1, slider.maximum()}(random);
        const double start = seconds_now();
        slider.setValue((slider.value() + step) % (slider.maximum() + 1));
        wait_for_picture(window.figures().pictures);
        each = 1000 * (seconds_now() - start);
    }
    std::ranges::sort(milliseconds);
    std::println(R"({{"first_picture": {}, "median_ms": {}, "worst_ms": {}}})", first_picture,
                 milliseconds[milliseconds.size() / 2], milliseconds.back());
    gui::delete_windows();
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
