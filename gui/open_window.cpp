#include "gui/open_window.h"

#include <QLabel>

#include "daemon/station/file_station.h"
#include "gui/laue/scan_window.h"
#include "gui/pyramid/pyramid_window.h"
#include "gui/station_window.h"
#include "gui/widgets/look.h"
#include "gui/xpcs/result_window.h"
#include "processing/io/store/image_store.h"
#include "processing/laue/result_file.h"
#include "processing/xpcs/result_file.h"

namespace fccd::gui {
namespace {

Window* make_file_window(const std::filesystem::path& path) {
    if (ImageStore::recognises(path)) {
        return make_pyramid_window(path);
    }
    if (laue::ResultFile::is_result(path)) {
        return make_laue_window(path);
    }
    return xpcs::is_result_file(path) ? make_xpcs_window(path)
                                      : new StationWindow{std::make_shared<FileStation>(path), {}};
}

Window* make_window(const ViewerOptions& options) {
    if (options.station != nullptr) {
        return new StationWindow{{std::shared_ptr<void>{}, options.station}, options.quit_daemon};
    }
    if (!options.file.empty()) {
        return make_file_window(options.file);
    }
    auto* window = new Window{"empty", /*hosts_daemon=*/false};
    auto* advice = new QLabel{
        "Open a file with Ctrl+O, or replay a capture with Ctrl+R.\n\n"
        "To operate a camera, start: fccd view --attach PREFIX"};
    advice->setAlignment(Qt::AlignCenter);
    window->setCentralWidget(advice);
    return window;
}

}  // namespace

Window* open_window(const ViewerOptions& options) {
    Window* window = make_window(options);
    const std::string subject =
        options.station != nullptr ? options.prefix : options.file.filename().string();
    window->setWindowTitle(subject.empty() ? "fccd" : qt(subject) + " - fccd");
    window->restore_and_show();
    return window;
}

}  // namespace fccd::gui
