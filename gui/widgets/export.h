#pragma once

#include <filesystem>
#include <string>

class QImage;
class QWidget;

namespace fccd::gui {

/// Throws Error, and leaves no file, if it cannot be written whole.
void save_picture(const QImage& picture, const std::filesystem::path& path, bool overwrite);

// These ask the user for a name, and tell them if the file could not be written.
void export_picture(QWidget& widget);
void export_csv(QWidget& parent, const std::string& text);

}  // namespace fccd::gui
