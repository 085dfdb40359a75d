#include "gui/widgets/export.h"

#include <QFileDialog>
#include <QMessageBox>
#include <fstream>
#include <functional>

#include "gui/widgets/look.h"
#include "processing/core/error.h"
#include "processing/io/output_file.h"

namespace fccd::gui {
namespace {

using Path = std::filesystem::path;

void save(const Path& path, bool overwrite, const std::function<bool(const Path&)>& write) {
    OutputFile output{path, overwrite};
    if (!write(output.working_path())) {
        throw Error{"cannot write {}. Check that the disk has free space", path.string()};
    }
    output.finish();
}

void ask_and_save(QWidget& parent, const QString& suffix, const std::function<void(const Path&)>& write) {
    QFileDialog dialog{&parent, "Export", {}, QString{"%1 files (*.%2)"}.arg(suffix.toUpper(), suffix)};
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(suffix);
    try {
        if (dialog.exec() == QDialog::Accepted) {
            write(dialog.selectedFiles().front().toStdString());
        }
    } catch (const std::exception& error) {
        QMessageBox::warning(&parent, "Nothing was exported", tooltip_text(error.what()));
    }
}

}  // namespace

void save_picture(const QImage& picture, const Path& path, bool overwrite) {
    save(path, overwrite, [&](const Path& working) { return picture.save(qt(working.native()), "PNG"); });
}

void export_picture(QWidget& widget) {
    // Now, since a live image moves on while the name is typed.
    const QImage picture = widget.grab().toImage();
    ask_and_save(widget, "png", [&](const Path& path) { save_picture(picture, path, /*overwrite=*/true); });
}

void export_csv(QWidget& parent, const std::string& text) {
    ask_and_save(parent, "csv", [&](const Path& path) {
        save(path, /*overwrite=*/true,
             [&](const Path& working) { return !(std::ofstream{working} << text << std::flush).fail(); });
    });
}

}  // namespace fccd::gui
