#include <fstream>
#include <numeric>

#include "mpifccd/mpifccd.h"
#include "processing/fastccd/run_file.h"
#include "processing/fastccd/run_reader.h"
#include "processing/xpcs/photon_stage.h"
#include "tools/commands/xpcs/commands.h"

namespace fccd {
namespace {

xpcs::Shape shape_of(const RunReader& run) {
    return {run.geometry().columns(), run.geometry().rows()};
}

class FrameReader : public Source {
public:
    explicit FrameReader(RunReader& run) : run_{run} {}

    void run(Feed& feed) override {
        for (std::uint64_t index = 0; index < run_.frames(); ++index) {
            if (feed.stop_requested()) {
                throw Error{"stopped on request; nothing was written"};
            }
            Lease item = feed.acquire();
            xpcs::pack_frame(run_.read(index), *item);
            feed.submit(std::move(item));
        }
    }

private:
    RunReader& run_;
};

RunDescription describe_counted(const RunReader& run, const Settings& settings) {
    RunDescription description = run.description();
    description.storage = Storage::sparse;
    description.parameters["storage"] = "sparse";
    for (const auto& [name, value] : settings.values()) {
        if (name.contains("photon")) {
            description.parameters[name] = value;
        }
    }
    if (description.dark) {
        xpcs::mark_border(shape_of(run), description.dark->pixel_mask);
    }
    return description;
}

class PhotonWriter : public Sink {
public:
    PhotonWriter(const RunReader& run, const Settings& settings)
        : options_{xpcs::PhotonOptions::from(settings)},
          output_{settings.required("out"), settings.flag("overwrite")},
          file_{output_, pipeline_, describe_counted(run, settings)},
          state_{run.state()} {
        if (const std::string& path = settings.text("histogram"); !path.empty()) {
            table_ = std::make_unique<OutputFile>(path, settings.flag("overwrite"));
        }
    }

    void consume(std::span<const std::byte> result) override {
        ReducedFrame frame = xpcs::unpack_frame(result);
        histogram_.add(frame.dense);
        options_.count(frame.index, frame.dense, photons_);
        counts_.clear();
        for (const float count : photons_.value) {
            counts_.push_back(static_cast<std::uint16_t>(std::min<float>(count, UINT16_MAX)));
            state_.counters.pixels_clamped += count > UINT16_MAX ? 1 : 0;
        }
        frame.index = photons_.index;
        frame.intensity = counts_;
        frame.dense = {};
        file_.append(frame);
    }

    Summary finish() {
        state_.end_reason = "photons counted";
        file_.close(state_);
        if (table_) {
            save_histogram(*table_);
        }
        output_.finish();
        Summary summary;
        summary.add("file", output_.path().string());
        summary.add("frames", file_.totals().frames_expected);
        summary.add("clusters", static_cast<std::uint64_t>(
                                    std::reduce(histogram_.counts().begin(), histogram_.counts().end())));
        summary.add("events", file_.totals().events);
        summary.add("histogram_peak", histogram_.peak());
        return summary;
    }

private:
    void save_histogram(OutputFile& table) const {
        std::ofstream text{table.working_path()};
        text << "sum,clusters\n";
        for (std::size_t sum = 0; const double count : histogram_.counts()) {
            text << std::format("{},{:.0f}\n", sum++, count);
        }
        if (!text.flush()) {
            throw Error{"cannot write {}: {}", table.path().string(), errno_text()};
        }
        table.finish();
    }

    xpcs::PhotonOptions options_;
    OutputFile output_;
    ChunkPipeline pipeline_{32 * mebibyte};
    RunFile file_;
    RunState state_;
    std::unique_ptr<OutputFile> table_;
    xpcs::PhotonHistogram histogram_;
    xpcs::Events photons_;
    std::vector<std::uint16_t> counts_;
};

}  // namespace

Summary run_photons(const Invocation& call) {
    const Settings& settings = call.settings;
    std::unique_ptr<RunReader> run;
    std::unique_ptr<PhotonWriter> writer;
    call.engine.together([&] {
        run = std::make_unique<RunReader>(call.input);
        if (run->storage() == Storage::raw) {
            throw InputError{"{} holds the camera's own words, with no dark taken off. Use a dense run",
                             call.input.string()};
        }
        if (call.engine.runs_sink()) {
            refuse_same_file(settings.required("out"), call.input);
            refuse_same_file(settings.text("histogram"), call.input);
            writer = std::make_unique<PhotonWriter>(*run, settings);
        }
    });
    FrameReader reader{*run};
    BufferPool slots{2 * static_cast<std::size_t>(call.engine.ranks()) + 2};
    call.engine.stream(
        {.source = &reader,
         .slots = &slots,
         .stage = std::make_shared<xpcs::PhotonStage>(shape_of(*run), xpcs::PhotonOptions::from(settings)),
         .sink = writer.get(),
         .deadline = std::chrono::duration<double>{settings.real("rank_timeout")},
         .stop = &call.stop});
    return writer ? writer->finish() : Summary{};
}

}  // namespace fccd
