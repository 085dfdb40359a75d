#include "tools/viewer_module.h"

#include <atomic>

#include "processing/core/module.h"

namespace fccd {
namespace {

std::atomic<const gui::ViewerModule*> loaded = nullptr;

}  // namespace

std::unique_ptr<gui::Viewer> open_viewer(gui::ViewerOptions options) {
    loaded = Module{library_folder() / "libfccd_viewer.so"}.find<const gui::ViewerModule>("fccd_viewer");
    return loaded.load()->open(std::move(options));
}

bool viewer_abandoned() {
    return loaded != nullptr && loaded.load()->abandoned();
}

}  // namespace fccd
