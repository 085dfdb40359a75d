#include "tools/commands/commands.h"

#include <random>

#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "processing/core/stopwatch.h"
#include "processing/io/output_file.h"
#include "processing/io/store/pyramid_writer.h"
#include "processing/warp/scheduler.h"
#include "tools/commands/engine_team.h"

namespace fccd {
namespace {

/// Items are large, so a rank needs no second one to cover the engine's sleeps.
constexpr std::size_t depth = 1;

class WarpWork {
public:
    WarpWork(const Invocation& call, const Team& team, const std::filesystem::path& logs)
        : job{call.settings, call.input} {
        const std::size_t ranks = team.size();
        // The leader keeps buffers for its own results, and for as many of the other ranks'.
        const warp::Budget budget{job, call.settings, ranks, team.results_in_flight() * (ranks > 1 ? 2 : 1)};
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

    void process(std::size_t round, std::size_t number, Buffer& result) {
        result.resize(batch_tiles() * encoded_bytes(job));  // so that it is never copied as it grows
        result.clear();
        scheduler->process(round, number, result);
        result_bytes += result.size();
    }

    warp::Job job;
    std::unique_ptr<warp::Scheduler> scheduler;
    std::uint64_t result_bytes = 0;
};

class Output {
public:
    Output(const Invocation& call, const WarpWork& work, std::filesystem::path logs)
        : logs_{std::move(logs)} {
        const std::string& out = call.settings.text("out");
        refuse_same_file(out, call.input);
        if (const std::string& fixed = call.settings.text("fixed"); !fixed.empty()) {
            refuse_same_file(out, fixed);
        }
        if (!work.job.dry_run) {
            writer.emplace(work.job.output);
        }
        for (const std::string& warning : work.job.warnings) {
            log::warning("{}", warning);
        }
        if (std::error_code error; !logs_.empty() && !std::filesystem::create_directory(logs_, error)) {
            throw InputError{"cannot create {}: {}. Choose another --out", logs_.string(), error.message()};
        }
    }
    ~Output() {
        std::error_code ignored;
        std::filesystem::remove_all(logs_, ignored);
    }
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;

    std::optional<PyramidWriter> writer;

private:
    std::filesystem::path logs_;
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

Summary run_warp(const Invocation& call) {
    const Stopwatch watch;
    EngineTeam team{call, depth};
    const std::filesystem::path logs = name_logs(call);
    std::shared_ptr<WarpWork> work;
    std::unique_ptr<Output> output;
    team.together([&] { work = std::make_shared<WarpWork>(call, team, logs); });
    team.together([&] { output = team.leads() ? std::make_unique<Output>(call, *work, logs) : nullptr; });
    for (std::size_t round = 0; round < work->scheduler->rounds(); ++round) {
        team.patience = work->item_weight(round);
        team.deal(
            round + 1 < work->scheduler->rounds() || call.settings.flag("dry_run") ? "mapping" : "warping",
            work->scheduler->items(round),
            [work, round](std::size_t number, Buffer& result) { work->process(round, number, result); },
            [&](std::span<const std::byte> result) {
                if (output->writer) {
                    output->writer->consume(result);
                }
            });
    }

    const warp::Job& job = work->job;
    std::array<std::uint64_t, 3> totals{job.input.chunk_reads(), work->scheduler->logged_bytes,
                                        output ? 0 : work->result_bytes};
    call.engine.reduce(totals, Reduction::sum);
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
    summary.add("batch_tiles", work->batch_tiles());
    summary.add("input_tiles", job.input.levels().front().grid().samples());
    summary.add("tile_reads", tile_reads);
    summary.add("seconds", watch.seconds());
    return summary;
}

}  // namespace

std::span<const Command> warp_commands() {
    static constexpr std::array table{
        Command{"warp", "INPUT", run_warp, "Warp an image of any size by control points, as onto an atlas."}};
    return table;
}

}  // namespace fccd
