#include "gui/pyramid/filter_panel.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTimer>

#include "gui/command_form.h"
#include "gui/widgets/look.h"
#include "processing/core/error.h"
#include "processing/core/parallel.h"
#include "processing/volume/filtering.h"
#include "processing/volume/recipe.h"

namespace fccd::gui {
namespace {

constexpr std::size_t most_ranks = 4;

/// Throws InputError for settings that the command would refuse.
Scene::Preview preview_of(const Settings& settings, const std::shared_ptr<ImageStore>& store) {
    std::ignore = volume::chain_from(settings);
    return [settings, store](const StackId& stack, const Box3& box, const StopFlag& stop) {
        return volume::filter_region(*store, stack, box,
                                     volume::chain_from(settings, store->levels()[stack.level].scale), &stop);
    };
}

class FilterPanel : public CommandForm {
public:
    FilterPanel(std::filesystem::path path, std::shared_ptr<ImageStore> store, FilterActions actions)
        : CommandForm{"volume filter"},
          path_{std::move(path)},
          store_{std::move(store)},
          actions_{std::move(actions)} {
        add_setting("Filters", "op")->setText("median");
        for (const auto& [label, name] : {std::pair{"Radius", "radius"},
                                          {"Sigma", "sigma"},
                                          {"Amount", "amount"},
                                          {"Iterations", "iterations"},
                                          {"PSF", "psf"}}) {
            add_setting(label, name);
        }
        previewing_->setObjectName("preview");
        previewing_->setToolTip("Filter what is in view, at the level that is shown");
        start_->setObjectName("filter all");
        for (QWidget* widget : std::initializer_list<QWidget*>{previewing_, start_, problem_}) {
            add_row(widget);
        }
        auto* typing = new QTimer{this};
        typing->setSingleShot(true);
        connect(typing, &QTimer::timeout, this, [this] { show_preview(); });
        on_change = [typing] { typing->start(300); };
        connect(previewing_, &QCheckBox::toggled, this, [this] { show_preview(); });
        connect(start_, &QPushButton::clicked, this, [this] { filter_all(); });
    }

private:
    void show_preview() {
        Scene::Preview preview;
        try {
            preview = preview_of(settings(), store_);
            show_text(*problem_, "");
        } catch (const Error& error) {
            show_text(*problem_, error.what(), Alarm::major);
        }
        const bool shown = preview && previewing_->isChecked();
        if (std::exchange(shown_, shown) || shown) {
            actions_.preview(shown ? preview : nullptr);
        }
    }

    void filter_all() {
        const QString out = QFileDialog::getSaveFileName(this, "Filter into", "filtered.ome.zarr",
                                                         "OME-Zarr or OME-TIFF (*.zarr *.tif)", nullptr,
                                                         QFileDialog::DontConfirmOverwrite);
        if (out.isEmpty()) {
            return;
        }
        start_->setEnabled(false);
        on_end = [this, out](bool made) {
            start_->setEnabled(true);
            if (made) {
                actions_.open(out);
            }
        };
        run({"--out=" + out, QString{"--ranks=%1"}.arg(std::min(usable_cores(), most_ranks)), "--",
             qt(path_.native())});
    }

    std::filesystem::path path_;
    std::shared_ptr<ImageStore> store_;
    FilterActions actions_;
    bool shown_ = false;
    QCheckBox* previewing_ = new QCheckBox{"Preview"};
    QPushButton* start_ = new QPushButton{"Filter everything…"};
    QLabel* problem_ = plain_label("filter problem", /*wrapping=*/true);
};

}  // namespace

QWidget* make_filter_panel(const std::filesystem::path& path, const std::shared_ptr<ImageStore>& store,
                           const FilterActions& actions) {
    return new FilterPanel{path, store, actions};
}

}  // namespace fccd::gui
