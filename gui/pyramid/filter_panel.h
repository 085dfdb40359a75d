#pragma once

#include <QWidget>

#include "gui/pyramid/scene.h"

namespace fccd::gui {

struct FilterActions {
    /// Gets an empty one when the stored voxels are to be shown again.
    std::function<void(Scene::Preview)> preview;
    std::function<void(const QString& result)> open;
};

/// The settings of `fccd volume filter`: previewed as they are typed, and run on all of `path` by a button.
[[nodiscard]] QWidget* make_filter_panel(const std::filesystem::path& path,
                                         const std::shared_ptr<ImageStore>& store,
                                         const FilterActions& actions);

}  // namespace fccd::gui
