#include "tools/commands/commands.h"

#include <bit>
#include <random>

#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "processing/io/output_file.h"
#include "processing/io/store/pyramid_writer.h"
#include "processing/warp/scheduler.h"

namespace fccd {
namespace {

/// Items are large, so a rank needs no second one to cover the engine's sleeps.
constexpr std::size_t depth = 1;

/// The sink rank keeps buffers for a window of its own results, and for one of the other ranks'.
std::size_t results_held(std::size_t ranks) {
    return std::bit_ceil(depth * (ranks + 2)) * (ranks > 1 ? 2 : 1);
}

struct Item {
    std::size_t round;
    std::size_t number;
};

/// The first byte of a result. The engine would report bad input as any other failure.
enum class Outcome : std::uint8_t { tiles, bad_input };

class Round : public Source {
public:
    Round(std::size_t round, std::size_t items) : round_{round}, items_{items} {}

    void run(Feed& feed) override {
        for (std::size_t number = 0; number < items_; ++number) {
            Lease item = feed.acquire();
            if (feed.stop_requested()) {
                return;
            }
            item->append(bytes_of(Item{round_, number}));
            feed.submit(std::move(item));
        }
    }

private:
    std::size_t round_;
    std::size_t items_;
};

class WarpStage : public Stage {
public:
    WarpStage(const Invocation& call, const std::filesystem::path& logs) : job{call.settings, call.input} {
        const auto ranks = static_cast<std::size_t>(call.engine.ranks());
        const warp::Budget budget{job, call.settings, ranks, results_held(ranks)};
        if (const std::string& name = call.settings.text("scheduler"); name == "sm") {
            scheduler =
                logging_scheduler(job, budget, {logs, static_cast<std::size_t>(call.engine.rank()), ranks});
        } else {
            scheduler = name == "atsp" ? salesman_scheduler(job, budget) : on_demand_scheduler(job, budget);
        }
    }

    [[nodiscard]] std::size_t batch_tiles() const {
        return scheduler->batches.tile_columns * scheduler->batches.tile_rows;
    }

    /// An item of a round, in the frames of a camera for which "rank_timeout" is meant.
    [[nodiscard]] double item_weight(std::size_t round) const {
        const std::size_t plane_pixels = std::max(job.input_tiles.columns * job.input_tiles.rows,
                                                  job.output_tiles.columns * job.output_tiles.rows);
        const std::size_t planes = scheduler->rounds() == 1 ? job.planes() : 1;
        const std::size_t item_pixels = plane_pixels / (scheduler->items(round) / planes);
        // The mesh grows with the points, and so does the cost of each of its nodes.
        const double points = static_cast<double>(job.landmarks.points.size()) / 500;
        return std::max(1.0, static_cast<double>(item_pixels) / 4e6) + points * points;
    }

    void process(std::span<std::byte> item, Buffer& result) override {
        const auto [round, number] = from_bytes<Item>(item);
        result.resize(batch_tiles() * encoded_bytes(job));  // so that it is never copied as it grows
        result.clear();
        try {
            result.append(bytes_of(Outcome::tiles));
            scheduler->process(round, number, result);
        } catch (const InputError& error) {
            result.clear();
            result.append(bytes_of(Outcome::bad_input));
            result.append(std::as_bytes(std::span{std::string_view{error.what()}}));
        }
        result_bytes += result.size();
    }

    warp::Job job;
    std::unique_ptr<warp::Scheduler> scheduler;
    std::uint64_t result_bytes = 0;
};

class Output : public Sink {
public:
    Output(const Invocation& call, const WarpStage& stage, std::filesystem::path logs)
        : logs_{std::move(logs)} {
        const std::string& out = call.settings.text("out");
        refuse_same_file(out, call.input);
        if (const std::string& fixed = call.settings.text("fixed"); !fixed.empty()) {
            refuse_same_file(out, fixed);
        }
        if (!stage.job.dry_run) {
            writer.emplace(stage.job.output);
        }
        for (std::size_t round = 0; round < stage.scheduler->rounds(); ++round) {
            items_ += stage.scheduler->items(round);
        }
        for (const std::string& warning : stage.job.warnings) {
            log::warning("{}", warning);
        }
        if (std::error_code error; !logs_.empty() && !std::filesystem::create_directory(logs_, error)) {
            throw InputError{"cannot create {}: {}. Choose another --out", logs_.string(), error.message()};
        }
    }
    ~Output() override {
        log::clear_progress();
        std::error_code ignored;
        std::filesystem::remove_all(logs_, ignored);
    }
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;

    void consume(std::span<const std::byte> result) override {
        if (from_bytes<Outcome>(result) == Outcome::bad_input) {
            throw InputError{"{}", std::string_view{view_as<const char>(result.subspan(1))}};
        }
        if (writer) {
            writer->consume(result.subspan(1));
        }
        log::progress(std::format("{}% warped", 100 * ++done_ / items_));
    }

    void failed(std::uint64_t /*item*/, std::string_view reason) override { throw Error{"{}", reason}; }

    std::optional<PyramidWriter> writer;

private:
    std::filesystem::path logs_;
    std::size_t items_ = 0;
    std::size_t done_ = 0;
};

/// Where SM keeps its logs: beside the output, under a name on which all ranks agree.
std::filesystem::path name_logs(const Invocation& call) {
    std::vector<std::uint32_t> mark{std::random_device{}()};
    call.engine.broadcast(mark);
    const std::filesystem::path out = call.settings.required("out");
    return call.settings.text("scheduler") != "sm"
               ? ""
               : std::format("{}.{:08x}.logs.partial",
                             (out.has_filename() ? out : out.parent_path()).string(), mark[0]);
}

void run_rounds(const Invocation& call, const std::shared_ptr<WarpStage>& stage, Sink* sink) {
    MPIFCCD& engine = call.engine;
    BufferPool slots{(depth + 1) * engine.ranks()};
    for (std::size_t number = 0; number < stage->scheduler->rounds(); ++number) {
        Round round{number, stage->scheduler->items(number)};
        engine.stream({.source = engine.runs_source() ? &round : nullptr,
                       .slots = engine.runs_source() ? &slots : nullptr,
                       .stage = stage,
                       .sink = sink,
                       .depth = depth,
                       .deadline = std::chrono::duration<double>{call.settings.real("rank_timeout") *
                                                                 stage->item_weight(number)},
                       .stop = &call.stop});
        engine.together([&] {
            if (call.stop) {
                throw Error{"the warp was interrupted, so nothing was written"};
            }
        });
    }
}

Summary run_warp(const Invocation& call) {
    const auto start = std::chrono::steady_clock::now();
    MPIFCCD& engine = call.engine;
    const std::filesystem::path logs = name_logs(call);
    std::shared_ptr<WarpStage> stage;
    std::unique_ptr<Output> output;
    engine.together([&] { stage = std::make_shared<WarpStage>(call, logs); });
    engine.together(
        [&] { output = engine.runs_sink() ? std::make_unique<Output>(call, *stage, logs) : nullptr; });
    run_rounds(call, stage, output.get());

    const warp::Job& job = stage->job;
    std::array<std::uint64_t, 3> totals{job.input.chunk_reads(), stage->scheduler->logged_bytes,
                                        output ? 0 : stage->result_bytes};
    engine.reduce(totals, Reduction::sum);
    if (!output) {
        return {};
    }
    const auto [tile_reads, logged_bytes, sent_bytes] = totals;
    if (tile_reads == 0) {
        throw InputError{
            "the points of {} put all of the input outside the output. Check --fixed, --size and "
            "--point-unit",
            call.settings.text("points")};
    }
    Summary summary;
    if (output->writer) {
        output->writer->finish();
        summary.add("file", call.settings.text("out"));
        summary.add("bytes_stored", output->writer->stored_bytes());
        summary.add("bytes_logged", logged_bytes);
        summary.add("bytes_sent", sent_bytes);
    }
    summary.add("columns", job.output_tiles.columns);
    summary.add("rows", job.output_tiles.rows);
    summary.add("planes", job.planes());
    summary.add("points", job.landmarks.points.size());
    summary.add("points_skipped", job.landmarks.skipped);
    summary.add("largest_residual_px", job.largest_residual_px);
    summary.add("scheduler", call.settings.text("scheduler"));
    summary.add("batch_tiles", stage->batch_tiles());
    summary.add("input_tiles", job.input.levels().front().grid().samples());
    summary.add("tile_reads", tile_reads);
    summary.add("seconds", std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
    return summary;
}

}  // namespace

std::span<const Command> warp_commands() {
    static constexpr std::array table{
        Command{"warp", "INPUT", run_warp, "Warp an image of any size by control points, as onto an atlas."}};
    return table;
}

}  // namespace fccd
