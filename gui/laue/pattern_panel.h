#pragma once

#include <QWidget>

#include "processing/laue/result_file.h"

class QCheckBox;
class QLabel;

namespace fccd::gui {

class ImagePane;

/// One scan point: its image, with a circle on each peak that was found and a cross where each grain predicts
/// one.
class PatternPanel : public QWidget {
public:
    PatternPanel();

    void show_point(laue::PointView point);

private:
    void paint_spots(QPainter& painter, const QTransform& transform) const;
    [[nodiscard]] QString describe_place(QPoint pixel) const;
    [[nodiscard]] QString describe_point() const;

    ImagePane* pane_;
    QCheckBox* spots_;
    QCheckBox* indices_;
    QLabel* text_;
    laue::PointView point_;
};

}  // namespace fccd::gui
