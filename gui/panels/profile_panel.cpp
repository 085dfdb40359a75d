#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>
#include <algorithm>

#include "gui/panels/panels.h"
#include "gui/widgets/look.h"
#include "gui/widgets/plot.h"
#include "processing/core/measure.h"

namespace fccd::gui {
namespace {

/// The image's values along a line.
class ProfilePanel : public QWidget {
public:
    explicit ProfilePanel(const Workspace& workspace)
        : images_{workspace.images}, view_{workspace.pane.view()} {
        auto* draw = new QPushButton{"Draw line"};
        draw->setObjectName("draw line");
        draw->setToolTip("Then drag on the image");
        auto* remove = new QPushButton{"Remove"};
        width_->setRange(1, 501);
        width_->setSuffix(" px");
        width_->setToolTip("The profile is the mean of so many pixels across the line.");
        plot_->set_placeholder("Draw a line on the image.");

        auto* row = new QHBoxLayout;
        row->addWidget(draw);
        row->addWidget(remove);
        row->addStretch();
        row->addWidget(new QLabel{"Width"});
        row->addWidget(width_);
        auto* layout = new QVBoxLayout{this};
        layout->setContentsMargins(4, 4, 4, 4);
        layout->addLayout(row);
        layout->addWidget(plot_, 1);

        connect(draw, &QPushButton::clicked, this, [this] {
            view_.draw_next({.kind = Shape::Kind::line, .colour = Qt::white},
                            [this](std::shared_ptr<Shape> line) {
                                line_ = std::move(line);
                                line_->on_move = [this](bool) { redraw(); };
                                redraw();
                            });
        });
        connect(remove, &QPushButton::clicked, this, [this] {
            line_ = nullptr;
            view_.update();
            plot_->set_curves({});
        });
        connect(width_, &QSpinBox::valueChanged, this, [this] { redraw(); });
        images_.subscribe(paced(this, [this] { redraw(); }));
    }

private:
    void redraw() {
        if (line_) {
            Curve curve{.y = line_profile(*images_.image(images_.shown()), {line_->from.x(), line_->from.y()},
                                          {line_->to.x(), line_->to.y()},
                                          static_cast<std::size_t>(width_->value()))};
            curve.x.resize(curve.y.size());
            std::ranges::generate(curve.x, [distance = 0.0]() mutable { return distance++; });
            plot_->set_curves({std::move(curve)});
        }
    }

    CameraImages& images_;
    ImageView& view_;
    QSpinBox* width_ = new QSpinBox;
    Plot* plot_ = new Plot{"profile", {"Pixels along the line"}, {"Counts"}};
    std::shared_ptr<Shape> line_;
};

}  // namespace

QWidget* make_profile_panel(const Workspace& workspace) {
    return new ProfilePanel{workspace};
}

}  // namespace fccd::gui
