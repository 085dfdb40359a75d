#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>
#include <format>
#include <map>
#include <ranges>
#include <utility>

#include "gui/panels/panels.h"
#include "gui/widgets/look.h"
#include "gui/widgets/plot.h"
#include "processing/core/measure.h"

namespace fccd::gui {
namespace {

constexpr std::size_t most_points = 5000;
constexpr auto statistics =
    std::to_array<std::pair<const char*, double BoxStatistics::*>>({{"Sum", &BoxStatistics::sum},
                                                                    {"Mean", &BoxStatistics::mean},
                                                                    {"Sigma", &BoxStatistics::sigma},
                                                                    {"Max", &BoxStatistics::greatest}});

/// Rectangles on the image, measured in each picture that is shown.
class RegionsPanel : public QWidget {
public:
    explicit RegionsPanel(const Workspace& workspace)
        : images_{workspace.images},
          view_{workspace.pane.view()},
          live_{!workspace.monitor.has("File1:Frame")} {
        auto* add = new QPushButton{"Add region"};
        add->setObjectName("add region");
        add->setShortcut(QKeySequence{"Ctrl+B"});
        add->setToolTip("Then drag on the image. Key: Ctrl+B");
        auto* remove = new QPushButton{"Remove"};
        remove->setToolTip("The selected region, or else the last");
        QStringList headings{"Region"};
        for (const auto& [name, member] : statistics) {
            statistic_->addItem(name);
            headings << name;
        }
        table_->setObjectName("regions");
        table_->setHeaderLabels(headings << "Unknown");
        table_->setRootIsDecorated(false);
        table_->header()->setSectionResizeMode(QHeaderView::Stretch);
        table_->setFixedHeight(5 * fontMetrics().height() + 8);
        plot_->set_placeholder("Add a region to follow it from frame to frame.");

        auto* row = new QHBoxLayout;
        row->addWidget(add);
        row->addWidget(remove);
        row->addStretch();
        row->addWidget(statistic_);
        auto* layout = new QVBoxLayout{this};
        layout->setContentsMargins(4, 4, 4, 4);
        layout->addLayout(row);
        layout->addWidget(table_);
        layout->addWidget(plot_, 1);

        connect(add, &QPushButton::clicked, this, [this] { draw_region(); });
        connect(remove, &QPushButton::clicked, this, [this] { remove_region(); });
        connect(statistic_, &QComboBox::currentTextChanged, this, [this](const QString& name) {
            plot_->set_axes({"Frame"}, {name.toStdString()});
            redraw();
        });
        images_.subscribe([this] { measure(); });
    }

private:
    struct Region {
        std::shared_ptr<Shape> shape;
        std::size_t number;
        BoxStatistics latest{};
        std::map<double, BoxStatistics> by_frame{};
    };

    void draw_region() {
        const std::size_t number = regions_.empty() ? 1 : regions_.back().number + 1;
        view_.draw_next({.colour = series_colour(number), .label = QString::number(number)},
                        [this, number](std::shared_ptr<Shape> shape) {
                            shape->on_move = [this, number](bool) {
                                std::ranges::find(regions_, number, &Region::number)->by_frame.clear();
                                measure();
                            };
                            regions_.push_back({std::move(shape), number});
                            table_->addTopLevelItem(new QTreeWidgetItem);
                            measure();
                        });
    }

    void remove_region() {
        if (!regions_.empty()) {
            const int row = table_->selectedItems().isEmpty() ? table_->topLevelItemCount() - 1
                                                              : table_->currentIndex().row();
            regions_.erase(regions_.begin() + row);
            delete table_->takeTopLevelItem(row);
            view_.update();
            redraw();
        }
    }

    void measure() {
        const View view = images_.shown();
        const double frame = images_.frame_index();
        const bool other_view = std::exchange(view_measured_, view) != view;
        const bool new_run = std::exchange(frame_measured_, frame) > frame && live_;
        for (Region& region : regions_) {
            if (other_view || new_run) {
                region.by_frame.clear();
            }
            const Shape& box = *region.shape;
            region.latest =
                measure_box(*images_.image(view), {box.from.x(), box.from.y()}, {box.to.x(), box.to.y()});
            // A sum over part of a region would pass for a drop in the signal.
            const bool lost_pixels =
                !region.by_frame.empty() && region.latest.unknown > fewest_unknown(region);
            region.by_frame[frame] = region.latest;
            region.by_frame[frame].sum = lost_pixels ? NAN : region.latest.sum;
            if (region.by_frame.size() > most_points) {
                const bool first_is_further =
                    frame - region.by_frame.begin()->first > region.by_frame.rbegin()->first - frame;
                region.by_frame.erase(first_is_further ? region.by_frame.begin()
                                                       : std::prev(region.by_frame.end()));
            }
        }
        if (!regions_.empty()) {
            request_();
        }
    }

    static std::size_t fewest_unknown(const Region& region) {
        return std::ranges::min(region.by_frame | std::views::values |
                                std::views::transform(&BoxStatistics::unknown));
    }

    void redraw() {
        const auto plotted = statistics.at(static_cast<std::size_t>(statistic_->currentIndex())).second;
        std::vector<Curve> curves;
        for (const Region& region : regions_) {
            QTreeWidgetItem& item = *table_->topLevelItem(static_cast<int>(curves.size()));
            int column = 0;
            item.setForeground(column, region.shape->colour);
            item.setText(column++, region.shape->label);
            for (const auto& [name, member] : statistics) {
                item.setText(column++, number_text(region.latest.*member));
            }
            item.setText(column, QString::number(region.latest.unknown));

            Curve& curve = curves.emplace_back(Curve{.name = std::format("region {}", region.number),
                                                     .colour = region.number,
                                                     .in_legend = false});
            for (const auto& [frame, measured] : region.by_frame) {
                curve.x.push_back(frame);
                curve.y.push_back(measured.*plotted);
            }
        }
        plot_->set_curves(std::move(curves));
    }

    CameraImages& images_;
    ImageView& view_;
    bool live_;
    QComboBox* statistic_ = new QComboBox;
    QTreeWidget* table_ = new QTreeWidget;
    Plot* plot_ = new Plot{"regions over time", {"Frame"}, {"Sum"}};
    std::function<void()> request_ = paced(this, [this] { redraw(); });

    std::vector<Region> regions_;
    View view_measured_ = View::raw;
    double frame_measured_ = 0;
};

}  // namespace

QWidget* make_regions_panel(const Workspace& workspace) {
    return new RegionsPanel{workspace};
}

}  // namespace fccd::gui
