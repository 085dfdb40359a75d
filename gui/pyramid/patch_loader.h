#pragma once

#include <QObject>
#include <QRect>

#include "gui/widgets/image_view.h"
#include "processing/io/store/image_store.h"

namespace fccd::gui {

/// Reads parts of a stored image on a thread of its own, each from the smallest level that has the detail.
class PatchLoader : public QObject {
public:
    /// Throws InputError if the image cannot be opened.
    explicit PatchLoader(const std::filesystem::path& path);
    ~PatchLoader() override;
    PatchLoader(const PatchLoader&) = delete;
    PatchLoader& operator=(const PatchLoader&) = delete;

    [[nodiscard]] const ImageLayout& layout() const { return store_.layout(); }

    /// Hands `done` the `area` of a plane, with a pixel for at most `step` of the image's. That is on the GUI
    /// thread, unless a newer call has come by then.
    void load(const Extent& plane, QRect area, double step, std::function<void(Patch)> done);

    std::function<void(const QString&)> on_error = [](const QString&) {};

private:
    /// Unfinished if it is overtaken.
    [[nodiscard]] Patch read(Extent plane, QRect area, double step, std::uint64_t request);

    ImageStore store_;
    std::atomic<std::uint64_t> newest_ = 0;
    TaskThread thread_;
};

}  // namespace fccd::gui
