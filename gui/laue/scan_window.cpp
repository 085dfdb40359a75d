#include "gui/laue/scan_window.h"

#include <QComboBox>
#include <QDockWidget>
#include <QLabel>
#include <QPainter>
#include <QStatusBar>
#include <QTimer>

#include "gui/laue/pattern_panel.h"
#include "gui/widgets/image_pane.h"
#include "gui/widgets/look.h"
#include "processing/core/error.h"

namespace fccd::gui {
namespace {

class ScanWindow : public Window {
public:
    explicit ScanWindow(const std::filesystem::path& path)
        : Window{"laue", /*hosts_daemon=*/false}, file_{path}, maps_{file_.maps()} {
        choice_->setObjectName("map");
        for (const laue::MapInfo& map : maps_) {
            choice_->addItem(qt(map.title), qt(map.name));
        }
        choice_->setCurrentIndex(choice_->findData("ipf_z"));
        choice_->setMaxVisibleItems(choice_->count());
        map_->add_control(choice_);
        map_->set_derived();
        map_->view().set_placeholder("No point has been analysed yet.");
        map_->describe_place = [this](QPoint cell) {
            return QString{"x = %1, y = %2"}.arg(number_text(grid_.x + cell.x() * grid_.step_x),
                                                 number_text(grid_.y + cell.y() * grid_.step_y));
        };
        map_->view().on_click = [this](QPoint cell) { attempt([&] { choose_point(cell); }); };
        map_->view().add_overlay(
            [this](QPainter& painter, const QTransform& transform) { mark_point(painter, transform); });
        setCentralWidget(map_);
        add_image_actions(*map_);
        addDockWidget(Qt::RightDockWidgetArea, dock_);
        statusBar()->addWidget(progress_, 1);

        connect(choice_, &QComboBox::currentIndexChanged, this, [this] {
            map_->reset_scale(chosen().kind == laue::MapInfo::Kind::signed_value ? ColourMap::diverging
                                                                                 : ColourMap::viridis,
                              false);
            attempt([this] { show_map(); });
        });
        connect(&timer_, &QTimer::timeout, this, [this] { attempt([this] { follow_scan(); }); });
        timer_.start(500);
        show_map();
        show_progress();
        choose_point({0, 0});
    }

protected:
    void size_panels() override { resizeDocks({dock_}, {width() * 45 / 100}, Qt::Horizontal); }

private:
    [[nodiscard]] const laue::MapInfo& chosen() const {
        return maps_.at(static_cast<std::size_t>(choice_->currentIndex()));
    }

    void attempt(const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            show_text(*progress_, error.what(), Alarm::major);
        }
    }

    void follow_scan() {
        if (file_.refresh()) {
            show_map();
        }
        show_progress();
    }

    void show_progress() {
        const laue::ResultFile::Progress progress = file_.progress();
        const bool broke_off = !progress.running && !progress.complete;
        const char* const state = progress.running ? "The scan goes on." : "";
        show_text(*progress_,
                  QString{"%1%2 points, %3 indexed. %4"}
                      .arg(progress.done)
                      .arg(progress.expected > 0 ? QString{" of %1"}.arg(progress.expected) : "")
                      .arg(progress.indexed)
                      .arg(broke_off ? "The scan was interrupted." : state)
                      .trimmed(),
                  broke_off ? Alarm::minor : Alarm::none);
    }

    void show_map() {
        using enum laue::MapInfo::Kind;
        const laue::MapInfo& map = chosen();
        grid_ = file_.grid();
        map_->set_caption(qt(map.unit));
        if (map.kind == magnitude || map.kind == signed_value) {
            map_->set_image(std::make_shared<const Image>(file_.values(map.name)));
            return;
        }
        const std::vector<Colour> colours = file_.colours(map.name);
        const auto columns = static_cast<int>(grid_.columns);
        map_->set_picture(QImage{reinterpret_cast<const uchar*>(colours.data()), columns,
                                 static_cast<int>(grid_.rows), qsizetype{3} * columns, QImage::Format_RGB888}
                              .copy());
    }

    void choose_point(QPoint cell) {
        if (cell.x() >= static_cast<int>(grid_.columns)) {
            return;
        }
        if (auto point =
                file_.point(static_cast<std::size_t>(cell.x()), static_cast<std::size_t>(cell.y()))) {
            pattern_->show_point(std::move(*point));
            cell_ = cell;
            dock_->show();
            map_->view().update();
        }
    }

    void mark_point(QPainter& painter, const QTransform& transform) const {
        if (cell_) {
            const QRectF box = transform.mapRect(QRectF{*cell_, QSizeF{1, 1}}).adjusted(-1, -1, 1, 1);
            for (const auto& [colour, width] : {std::pair{Qt::black, 4}, {Qt::white, 2}}) {
                painter.setPen(QPen{colour, static_cast<double>(width)});
                painter.drawRect(box);
            }
        }
    }

    laue::ResultFile file_;
    std::vector<laue::MapInfo> maps_;
    laue::Grid grid_;
    std::optional<QPoint> cell_;
    QComboBox* choice_ = new QComboBox;
    ImagePane* map_ = new ImagePane;
    PatternPanel* pattern_ = new PatternPanel;
    QDockWidget* dock_ = add_panel("Pattern", pattern_);
    QLabel* progress_ = plain_label("scan progress");
    QTimer timer_;
};

}  // namespace

Window* make_laue_window(const std::filesystem::path& path) {
    return new ScanWindow{path};
}

}  // namespace fccd::gui
