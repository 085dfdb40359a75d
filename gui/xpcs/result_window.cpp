#include "gui/xpcs/result_window.h"

#include <QGridLayout>
#include <QLabel>

#include "daemon/xpcs/channels.h"
#include "daemon/xpcs/show.h"
#include "gui/controls.h"
#include "gui/widgets/look.h"
#include "gui/xpcs/xpcs_views.h"
#include "processing/xpcs/result_file.h"

namespace fccd::gui {
namespace {

struct ResultChannels : ChannelList {
    ResultChannels() { add_xpcs_channels(*this); }
};

QString settings_of(const xpcs::Result& result) {
    QStringList lines{QString{"frame time = %1 s"}.arg(result.frame_time_s, 0, 'g', 4)};
    for (const char* name : {"input", "qmap", "distance", "energy", "average", "stride", "normalise",
                             "photons", "fit", "fit_limits"}) {
        // 0 is a number that was not given.
        if (const auto found = result.parameters.find(name); found != result.parameters.end() &&
                                                             !to_text(found->second).empty() &&
                                                             to_text(found->second) != "0") {
            lines << qt(found->first + " = " + to_text(found->second));
        }
    }
    for (const std::string& warning : result.warnings()) {
        lines << "Warning: " + qt(warning);
    }
    return lines.join('\n');
}

class XpcsWindow : public Window {
public:
    explicit XpcsWindow(const std::filesystem::path& path)
        : Window{"xpcs", /*hosts_daemon=*/false}, result_{xpcs::load_result(path)} {
        show_result(board_, result_);
        board_.after_each_write([this] { show_chosen_bin(board_, result_); });

        auto* page = new QWidget;
        auto* grid = new QGridLayout{page};
        QLabel* title = make_heading(qt(path.filename().string()));
        title->setTextFormat(Qt::PlainText);
        title->setWordWrap(true);
        auto* corner = new QVBoxLayout;
        for (QWidget* widget :
             {static_cast<QWidget*>(title), make_bin_choice(monitor_), make_xpcs_summary(monitor_)}) {
            corner->addWidget(widget);
        }
        QLabel* settings = plain_label("settings", /*wrapping=*/true);
        settings->setText(settings_of(result_));
        corner->addSpacing(10);
        corner->addWidget(settings);
        corner->addStretch();
        grid->addLayout(corner, 0, 0, 2, 1);
        int place = 1;
        for (const auto& [heading, make] : {std::pair{"g2 of the chosen bin", make_g2_of_bin},
                                            {"g2 across q", make_g2_of_all},
                                            {"Relaxation rate", make_rates},
                                            {"Two-time correlation", make_two_time},
                                            {"Mean image", make_saxs_image},
                                            {"I(q) and stability", make_saxs_curve},
                                            {"Intensity over time", make_intensity}}) {
            QWidget* view = make(monitor_);
            view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
            grid->addWidget(make_heading(heading), place / 4 * 2, place % 4);
            grid->addWidget(view, place / 4 * 2 + 1, place % 4);
            grid->setRowStretch(place / 4 * 2 + 1, 1);
            grid->setColumnStretch(place++ % 4, 1);
        }
        setCentralWidget(page);
    }

    ~XpcsWindow() override { delete takeCentralWidget(); }
    XpcsWindow(const XpcsWindow&) = delete;
    XpcsWindow& operator=(const XpcsWindow&) = delete;

private:
    xpcs::Result result_;
    ResultChannels channels_;
    Board board_{channels_.channels};
    Monitor monitor_{board_};
};

}  // namespace

Window* make_xpcs_window(const std::filesystem::path& path) {
    return new XpcsWindow{path};
}

}  // namespace fccd::gui
