#include "daemon/plugins/live_plugins.h"

#include <algorithm>
#include <cmath>

#include "daemon/acquisition/run_storage.h"
#include "daemon/plugins/channels.h"
#include "daemon/plugins/plugin_run.h"
#include "processing/core/log.h"
#include "processing/core/task_thread.h"
#include "processing/core/text.h"
#include "processing/features/canvas.h"
#include "processing/features/feature_file.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Clock = PluginRun::Clock;

constexpr auto longest_wait = 1s;
constexpr auto commit_interval = 1s;
/// A call of the plug-in that takes longer is taken for a hang.
constexpr auto longest_call = 10s;

struct ResultFile {
    ResultFile(const std::filesystem::path& path, const PluginRun::News& news)
        : output{path, /*overwrite=*/false}, writer{output, news.fields, news.parameters} {}

    OutputFile output;
    features::FeatureWriter writer;
    Clock::time_point next_commit{};
};

}  // namespace

/// One plug-in. Its keeper's thread takes the results from the plug-in's, so that either may hang alone.
class LivePlugins::Slot {
public:
    Slot(Board& board, const DataRoot& root, const features::Kind& kind, NamedValues fixed_settings)
        : board_{board},
          root_{root},
          kind_{kind},
          block_{pv_word(kind.plugin.name) + ":"},
          fixed_settings_{std::move(fixed_settings)},
          keeper_{100ms, [this] { keep_up(/*last=*/false); }} {
        clear_outputs();
    }

    void start(const Recipe& recipe, bool preview) {
        clear_outputs();
        board_.set_count(pv("FramesProcessed_RBV"), 0);
        board_.set_count(pv("FramesSkipped_RBV"), 0);
        board_.set(pv("FullFileName_RBV"), std::string{});
        board_.set(pv("Message_RBV"), std::string{});
        board_.set(pv("State_RBV"), std::string{"Idle"});
        if (!board_.on(pv("Enable"))) {
            return;
        }
        try {
            if (run_ && run_->busy_for() > longest_wait) {
                throw Error{"it is still busy with a frame of an earlier acquisition"};
            }
            const Storage reduced = recipe.dense ? Storage::dense : Storage::sparse;
            run_ = std::make_shared<PluginRun>(kind_, settings(), recipe.geometry,
                                               recipe.dark ? reduced : Storage::raw, run_.get());
            active_ = true;
            board_.set(pv("State_RBV"), std::string{"Running"});
            keeper_.post(
                [this, run = run_, saves = !preview && board_.on(pv("AutoSave"))] { kept_ = {run, saves}; });
        } catch (const std::exception& error) {
            report(error.what());
        }
    }

    void offer(const FrameForms& forms) {
        if (active_) {
            run_->offer(forms);
        }
    }

    void end(Clock::time_point deadline) {
        if (std::exchange(active_, false)) {
            run_->close(deadline);
            keeper_.call([this] { keep_up(/*last=*/true); });
        }
    }

private:
    /// The keeper's part in a run.
    struct Kept {
        std::shared_ptr<PluginRun> run{};
        bool saves = false;
        std::unique_ptr<ResultFile> file{};
        std::uint64_t processed = 0;
        bool failed = false;
    };

    [[nodiscard]] std::string pv(std::string_view name) const { return block_ + std::string{name}; }

    [[nodiscard]] NamedValues settings() const {
        NamedValues values = fixed_settings_;
        for (std::size_t i = 0; const Parameter& row : kind_.rows) {
            values[std::string{row.name}] = board_.read(pv(pv_word(kind_.plugin.settings[i++].name))).value;
        }
        return values;
    }

    void report(const std::string& failure) {
        board_.set(pv("Message_RBV"), failure, Alarm::major);
        board_.set(pv("State_RBV"), std::string{"Error"}, Alarm::major);
        log::warning("the plug-in {} has stopped, but storage is not affected: {}", kind_.plugin.name,
                     failure);
    }

    void fail(const std::string& failure) {
        if (!std::exchange(kept_.failed, true)) {
            kept_.run->close(Clock::now());
            report(failure);
        }
    }

    void keep_up(bool last) {
        if (!kept_.run) {
            return;
        }
        const PluginRun::News news = kept_.run->news();
        kept_.processed += news.records.size();
        const std::uint64_t skipped = last ? news.frames_offered - kept_.processed : news.frames_skipped;
        if (!news.records.empty()) {
            show(news.fields, news.records.back());
        }
        board_.set_count(pv("FramesProcessed_RBV"), kept_.processed);
        board_.set(pv("FramesSkipped_RBV"), static_cast<std::int64_t>(skipped & INT32_MAX),
                   skipped > 0 ? Alarm::minor : Alarm::none);
        if (!news.failure.empty()) {
            fail(news.failure);
        } else if (const auto busy_for = kept_.run->busy_for();
                   busy_for > (last ? longest_wait : longest_call)) {
            fail(std::format("it has been in one call for {:.0f} s",
                             std::chrono::duration<double>{busy_for}.count()));
        }
        try {
            store(news);
            if (last && kept_.file) {
                kept_.file->writer.finish(/*complete=*/skipped == 0 && !kept_.failed);
                kept_.file->output.finish();
                log::info("saved {}", kept_.file->output.path().string());
            }
        } catch (const std::exception& error) {
            kept_.saves = false;
            kept_.file.reset();
            fail(error.what());
        }
        if (last && !std::exchange(kept_, {}).failed) {
            board_.set(pv("State_RBV"), std::string{"Idle"});
        }
    }

    void store(const PluginRun::News& news) {
        if (!kept_.saves || (!kept_.file && news.records.empty())) {
            return;
        }
        if (!kept_.file) {
            kept_.file = std::make_unique<ResultFile>(
                root_.make_folder("plugins") / timed_name(kind_.plugin.name, seconds_now(), ".h5"), news);
        }
        ResultFile& file = *kept_.file;
        for (const features::Record& record : news.records) {
            file.writer.append(record);
        }
        if (Clock::now() >= file.next_commit) {
            file.next_commit = Clock::now() + commit_interval;
            file.writer.commit();
            file.output.publish();
            board_.set(pv("FullFileName_RBV"), file.output.path().string());
        }
    }

    /// So that no client takes the last run's results for this one's.
    void clear_outputs() {
        for (const Channel& channel : board_.channels()) {
            if (channel.name().starts_with(pv(plugin_output_block))) {
                show(channel, {}, 1);
            }
        }
    }

    void show(std::span<const features::Field> fields, const features::Record& record) {
        for (std::size_t i = 0; i < fields.size(); ++i) {
            const std::string name = pv(plugin_output_block) + pv_word(fields[i].output.name);
            const auto channel = std::ranges::find(board_.channels(), name, &Channel::name);
            if (channel != board_.channels().end() && fields[i].path.contains('/')) {
                const plugin::Output& output = fields[i].output;
                show(*channel, record.values[i], output.width);
            }
        }
        board_.set(pv("FrameNumber_RBV"), static_cast<double>(record.frame));
    }

    void show(const Channel& channel, std::span<const double> values, std::size_t width) {
        if (channel.role == Channel::Role::array) {
            const std::size_t rows = std::min(values.size(), channel.capacity) / width;
            values = values.first(rows * width);
            board_.set_array(channel.name(), {width, rows, {values.begin(), values.end()}});
        } else if (values.empty() || std::isnan(values.front())) {
            board_.set(channel.name(), double{NAN}, Alarm::invalid);
        } else {
            board_.set(channel.name(), values.front());
        }
    }

    Board& board_;
    const DataRoot& root_;
    const features::Kind& kind_;
    std::string block_;
    NamedValues fixed_settings_;

    // The side of the acquisition.
    std::shared_ptr<PluginRun> run_;
    bool active_ = false;

    Kept kept_;
    TaskThread keeper_;
};

LivePlugins::LivePlugins(Board& board, const DataRoot& root, const features::Kinds& kinds,
                         const Settings& settings) {
    const NamedValues fixed{{"window", settings.text("window")}};
    std::ignore = features::Preparation::from(fixed);
    for (const features::Kind* kind : kinds) {
        slots_.push_back(std::make_unique<Slot>(board, root, *kind, fixed));
    }
}

LivePlugins::~LivePlugins() = default;

void LivePlugins::start_run(const Recipe& recipe, bool preview) {
    for (const auto& slot : slots_) {
        slot->start(recipe, preview);
    }
}

void LivePlugins::offer(const FrameForms& forms) {
    for (const auto& slot : slots_) {
        slot->offer(forms);
    }
}

void LivePlugins::end_run() {
    const auto deadline = Clock::now() + longest_wait;
    for (const auto& slot : slots_) {
        slot->end(deadline);
    }
}

}  // namespace fccd
