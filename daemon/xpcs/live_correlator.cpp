#include "daemon/xpcs/live_correlator.h"

#include "daemon/acquisition/run_storage.h"
#include "daemon/xpcs/shared_analysis.h"
#include "daemon/xpcs/show.h"
#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "processing/core/parallel.h"
#include "processing/core/parameter_parts.h"
#include "processing/xpcs/mask_shapes.h"
#include "processing/xpcs/packed_frame.h"
#include "processing/xpcs/result_file.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

xpcs::Shape shape_of(const Recipe& recipe) {
    return {recipe.geometry.columns(), recipe.geometry.rows()};
}

std::span<const std::uint32_t> bad_pixels_of(const Recipe& recipe) {
    return recipe.dark ? recipe.dark->pixel_mask : std::span<const std::uint32_t>{};
}

bool is_xpcs_setting(const Parameter& row) {
    return !row.pv.empty();
}

}  // namespace

LiveCorrelator::LiveCorrelator(Board& board, const Setup& setup, const DataRoot& root, MPIFCCD* engine,
                               std::size_t queue_bytes)
    : board_{board},
      setup_{setup},
      root_{root},
      engine_{engine},
      queue_bytes_{queue_bytes},
      thread_{250ms, [this] { guarded([this] { publish_if_due(); }); }} {
    thread_.call([this] {
        give_way_to_storage();
        show_curves(board_, result_);
    });
    board.on_command("Xpcs1:Restart", [this](bool start) {
        if (start) {
            board_.set_command("Xpcs1:Restart", true);
            thread_.post([this] {
                restart();
                board_.set_command("Xpcs1:Restart", false);
            });
        }
    });
    board.on_write("Xpcs1:Mask", [](const Value& text) { std::ignore = xpcs::parse_mask(to_text(text)); });
    for (const char* name : {"Xpcs1:QmapPath", "Xpcs1:FlatFieldPath"}) {
        board.on_write(name, [&root](const Value& path) { std::ignore = root.resolve(to_text(path)); });
    }
    board.after_each_write([this] { watch_settings(); });
}

LiveCorrelator::~LiveCorrelator() = default;

void LiveCorrelator::watch_settings() {
    std::vector<Value> qmap{setup_.geometry().text(), board_.text("Dark1:FilePath")};
    for (const Parameter& row : xpcs_parameters()) {
        if (is_xpcs_setting(row) && (row.applies_to("qmap") || row.name.starts_with("qmap"))) {
            qmap.push_back(board_.read(row.pv).value);
        }
    }
    // However fast a ring is dragged, only one task waits.
    if (std::exchange(qmap_settings_, qmap) != qmap && !qmap_stale_.exchange(true)) {
        thread_.post([this] { show_qmap(); });
    }
    const std::vector bin{board_.read("Xpcs1:Bin").value, board_.read("Xpcs1:Precision").value};
    if (std::exchange(bin_settings_, bin) != bin) {
        thread_.post([this] { show_chosen_bin(board_, result_); });
    }
}

Settings LiveCorrelator::present_settings() const {
    Settings settings{"serve"};
    for (const Parameter& row : xpcs_parameters()) {
        if (is_xpcs_setting(row)) {
            settings.set(row.name, to_text(board_.read(row.pv).value));
        }
    }
    settings.set("exposure", to_text(board_.read("cam1:AcquireTime").value));
    return settings;
}

void LiveCorrelator::resolve_paths(Settings& settings) const {
    for (const char* name : {"qmap", "flat_field"}) {
        if (!settings.text(name).empty()) {
            settings.set(name, root_.resolve(settings.text(name)).string());
        }
    }
}

void LiveCorrelator::show_qmap() {
    qmap_stale_ = false;
    std::string fault;
    try {
        Settings settings = present_settings();
        resolve_paths(settings);
        const Recipe recipe = setup_.recipe();
        const xpcs::Qmap qmap = xpcs::qmap_from(settings, shape_of(recipe), bad_pixels_of(recipe));
        show_labels(board_, &qmap);
    } catch (const Error& error) {
        fault = error.what();
        show_labels(board_, nullptr);
    }
    board_.set("Xpcs1:QmapMessage_RBV", fault);
    if (run_ && run_->preview) {
        restart();
    }
}

void LiveCorrelator::start_run(const Recipe& recipe, bool preview) {
    active_ = board_.on("Xpcs1:Enable");
    if (std::exchange(has_run_, active_) || active_) {
        show_curves(board_, {});
        board_.set("Xpcs1:FullFileName_RBV", std::string{});
        board_.set("Xpcs1:State_RBV", std::string{active_ ? "Correlating" : "Idle"});
        thread_.post([this] { result_ = {}; });
    }
    if (!active_) {
        return;
    }
    form_ = recipe.dense && board_.on("Xpcs1:Photons") ? Storage::dense : Storage::sparse;
    offered_.reset();
    copies_ = std::make_unique<BufferPool>();
    thread_.post([this, run = Run{recipe, preview}, settings = present_settings()] {
        run_ = run;
        taken_.reset();
        guarded([&] { begin(run.recipe, settings); });
    });
}

void LiveCorrelator::restart() {
    if (run_) {
        guarded([this, &run = *run_] { begin(run.recipe, present_settings()); });
    }
}

void LiveCorrelator::begin(const Recipe& recipe, Settings settings) {
    analysis_.reset();
    show_curves(board_, result_ = {});
    if (!recipe.dark) {
        throw InputError{"it needs a dark of {}. Take one with Dark1:Take", recipe.geometry.text()};
    }
    resolve_paths(settings);
    analysis_ = std::make_unique<SharedAnalysis>(engine_, settings, shape_of(recipe), bad_pixels_of(recipe));
    show_labels(board_, &analysis_->qmap());
    if (taken_) {
        analysis_->start_at(taken_->next_number);
    }
    skipped_before_ = taken_.value_or(Progress{}).skipped;
    next_publication_ = Clock::now();
    board_.set("Xpcs1:State_RBV", std::string{"Correlating"});
}

void LiveCorrelator::offer(const FrameForms& forms) {
    if (!active_) {
        return;
    }
    ReducedFrame frame = forms[form_];
    frame.raw = {};
    // A frame that is not queued is missing to the analysis. The first always is, as time starts there.
    const bool first = !offered_;
    const std::size_t bytes = sizeof frame + frame.size_bytes();
    const bool whole = frame.status == FrameStatus::whole;
    const bool queued = first || (whole && queued_bytes_ + bytes <= queue_bytes_);
    offered_ = {frame.number + 1, offered_.value_or(Progress{}).skipped + (whole && !queued ? 1 : 0)};
    if (!queued) {
        return;
    }
    const std::shared_ptr<Buffer> copy = copies_->acquire();
    xpcs::pack_frame(frame, *copy);
    queued_bytes_ += bytes;
    thread_.post([this, copy, bytes, progress = *offered_] {
        taken_ = progress;
        if (analysis_) {
            guarded([&] { analysis_->add(copy); });
        }
        queued_bytes_ -= bytes;
    });
}

void LiveCorrelator::end_run() {
    if (!std::exchange(active_, false)) {
        return;
    }
    std::atomic<bool> done = false;
    thread_.post([this, &done] {
        guarded([this] {
            if (analysis_) {
                taken_ = offered_;
                analysis_->advance_to(taken_.value_or(Progress{}).next_number);
                publish(/*last=*/true);
                analysis_.reset();
                save();
                board_.set("Xpcs1:State_RBV", std::string{"Idle"});
            }
        });
        run_.reset();
        done = true;
    });
    try {
        if (engine_ != nullptr && !engine_->broken()) {
            engine_->carry_mail_until([&done] { return done.load(); });
        }
    } catch (const RankLost&) {  // NOLINT(bugprone-empty-catch): the engine's next call throws it again
    }
    thread_.call([] {});
    copies_.reset();
}

void LiveCorrelator::guarded(const std::function<void()>& step) {
    try {
        step();
    } catch (const std::exception& error) {
        analysis_.reset();
        board_.set("Xpcs1:Message_RBV", std::string{error.what()}, Alarm::major);
        board_.set("Xpcs1:State_RBV", std::string{"Error"}, Alarm::major);
        log::warning("live XPCS has stopped, but storage is not affected: {}", error.what());
    }
}

void LiveCorrelator::publish_if_due() {
    const auto start = Clock::now();
    if (!analysis_ || analysis_->books().frames == result_.books.frames || start < next_publication_) {
        return;
    }
    // Showing takes at most a fifth of the time, and far less while frames are piling up.
    if (queued_bytes_ > queue_bytes_ / 4 && start < next_publication_ + 10s) {
        return;
    }
    publish(/*last=*/false);
    next_publication_ = start + std::max<Clock::duration>(450ms, 5 * (Clock::now() - start));
}

void LiveCorrelator::publish(bool last) {
    result_ = analysis_->result(last);
    result_.books.skipped = taken_.value_or(Progress{}).skipped - skipped_before_;
    result_.books.lost -= result_.books.skipped;
    show_curves(board_, result_);
    if (last && result_.books.skipped > 0) {
        log::warning("{}", board_.text("Xpcs1:Message_RBV"));
    }
}

void LiveCorrelator::save() {
    if (!run_ || run_->preview || !board_.on("Xpcs1:AutoSave") || result_.books.correlated < 2 ||
        result_.delays.empty()) {
        return;
    }
    OutputFile output{root_.make_folder("xpcs") / timed_name("xpcs", result_.start_time, "_results.hdf"),
                      /*overwrite=*/false};
    xpcs::save_result(output, result_);
    board_.set("Xpcs1:FullFileName_RBV", output.path().string());
    log::info("saved {}", output.path().string());
}

}  // namespace fccd
