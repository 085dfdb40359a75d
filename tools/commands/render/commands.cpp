#include "tools/commands/commands.h"

#include <future>

#include "processing/core/log.h"
#include "processing/core/stopwatch.h"
#include "processing/core/text.h"
#include "processing/io/output_folder.h"
#include "processing/io/png_writer.h"
#include "processing/render/renderer.h"
#include "tools/commands/engine_team.h"

namespace fccd {
namespace {

/// One PNG file, or a folder of them. Each is compressed while the next is drawn.
class Pictures {
public:
    explicit Pictures(const Invocation& call) : path_{call.settings.required("out")} {
        const bool is_png = lower_case(path_.extension().string()) == ".png";
        if (is_png == (call.settings.count("turntable") > 0)) {
            throw InputError{
                "--out is {}. One picture needs a name that ends in .png, and a turntable the name of a "
                "folder",
                path_.string()};
        }
        refuse_same_file(path_, call.input);
        if (is_png) {
            file_.emplace(path_, call.settings.flag("overwrite"));
        } else {
            folder_.emplace(path_, call.settings.flag("overwrite"), is_a_turn);
        }
    }

    void add(std::vector<Colour> picture, std::size_t columns) {
        wait();
        writing_ =
            std::async(std::launch::async, [this, columns, number = count_++, picture = std::move(picture)] {
                if (file_) {
                    write_png(*file_, picture, columns);
                } else if (folder_) {
                    folder_->write(name_of(number), encode_png(picture, columns));
                }
            });
    }

    void finish() {
        wait();
        if (file_) {
            file_->finish();
        } else if (folder_) {
            folder_->finish();
        }
    }

private:
    static std::string name_of(std::size_t number) { return std::format("turn_{:04}.png", number); }

    static bool is_a_turn(const std::filesystem::path& file) {
        return file.filename().string().starts_with("turn_") && file.extension() == ".png";
    }

    void wait() {
        if (writing_.valid()) {
            writing_.get();
        }
    }

    std::filesystem::path path_;
    std::optional<OutputFile> file_;
    std::optional<OutputFolder> folder_;
    std::size_t count_ = 0;
    std::future<void> writing_;
};

Summary run_render(const Invocation& call) {
    const Stopwatch watch;
    EngineTeam team{call};
    std::unique_ptr<Pictures> pictures;
    std::unique_ptr<render::Renderer> renderer;
    team.together([&] {
        pictures = team.leads() ? std::make_unique<Pictures>(call) : nullptr;
        renderer = std::make_unique<render::Renderer>(call.input, call.settings);
    });
    const std::size_t count = std::max<std::size_t>(call.settings.count("turntable"), 1);
    for (std::size_t number = 0; number < count; ++number) {
        const double turn = 360 * static_cast<double>(number) / static_cast<double>(count);
        std::vector<Colour> picture =
            renderer->draw(team, turn, std::format("picture {} of {}", number + 1, count));
        team.together([&] {
            if (pictures) {
                pictures->add(std::move(picture), renderer->view().columns);
            }
        });
    }
    Summary summary;
    if (pictures) {
        pictures->finish();
        summary.add("file", call.settings.text("out"));
        summary.add("pictures", count);
        summary.add("level", renderer->level());
        if (const std::optional<Limits> window = renderer->window()) {
            summary.add("window_low", window->low);
            summary.add("window_high", window->high);
        }
        summary.add("seconds", watch.seconds());
    }
    return summary;
}

}  // namespace

std::span<const Command> render_commands() {
    static constexpr std::array table{
        Command{"volume render", "INPUT", run_render,
                "Draw a volume by ray casting, as one picture or a turntable."}};
    return table;
}

}  // namespace fccd
