#include "tools/commands/engine_team.h"

#include "mpifccd/mpifccd.h"
#include "mpifccd/stream.h"
#include "processing/core/log.h"

namespace fccd {
namespace {

class Numbers : public Source {
public:
    explicit Numbers(std::size_t count) : count_{count} {}

    void run(Feed& feed) override {
        for (std::size_t number = 0; number < count_ && !feed.stop_requested(); ++number) {
            Lease item = feed.acquire();
            item->append(bytes_of(number));
            feed.submit(std::move(item));
        }
    }

private:
    std::size_t count_;
};

class Worker : public Stage {
public:
    explicit Worker(Team::Work work) : work_{std::move(work)} {}

    void process(std::span<std::byte> item, Buffer& result) override {
        work_(from_bytes<std::size_t>(item), result);
    }

private:
    Team::Work work_;
};

class Taker : public Sink {
public:
    Taker(std::string_view doing, std::size_t count, const Team::Take& take)
        : doing_{doing}, count_{count}, take_{take} {}

    void consume(std::span<const std::byte> result) override {
        take_(result);
        ++taken_;
        if (!doing_.empty()) {
            log::progress(std::format("{}: {}%", doing_, 100 * taken_ / count_));
        }
    }
    void failed(std::uint64_t /*item*/, std::string_view reason) override { throw Error{"{}", reason}; }

    [[nodiscard]] bool has_all() const { return taken_ == count_; }

private:
    std::string_view doing_;
    std::size_t count_;
    const Team::Take& take_;
    std::size_t taken_ = 0;
};

}  // namespace

std::size_t EngineTeam::size() const {
    return call_.engine.ranks();
}

bool EngineTeam::leads() const {
    return call_.engine.runs_sink();
}

std::size_t EngineTeam::results_in_flight() const {
    return Stream::window_for(depth_, size());
}

void EngineTeam::deal(std::string_view doing, std::size_t items, const Work& work, const Take& take) {
    if (items == 0) {
        return;
    }
    MPIFCCD& engine = call_.engine;
    Numbers source{items};
    BufferPool slots{(depth_ + 1) * size()};
    Taker sink{doing, items, take};
    engine.stream({.source = engine.runs_source() ? &source : nullptr,
                   .slots = engine.runs_source() ? &slots : nullptr,
                   .stage = std::make_shared<Worker>(work),
                   .sink = leads() ? &sink : nullptr,
                   .depth = depth_,
                   .least_sleep = std::chrono::milliseconds{1},
                   .deadline = std::chrono::duration<double>{call_.settings.real("rank_timeout") * patience},
                   .stop = &call_.stop});
    log::clear_progress();
    together([&] {
        if (call_.stop || (leads() && !sink.has_all())) {
            throw Error{"interrupted, so nothing was written"};
        }
    });
}

void EngineTeam::together(const std::function<void()>& step) {
    call_.engine.together(step);
}

void EngineTeam::run(std::string_view doing, const TaskGraph& graph) {
    const auto show = [doing](double share) {
        if (!doing.empty()) {
            log::progress(std::format("{}: {:.0f}%", doing, 100 * share));
        }
    };
    call_.engine.run(graph, {.progress = show,
                             .deadline = std::chrono::duration<double>{call_.settings.real("rank_timeout")},
                             .stop = &call_.stop});
    log::clear_progress();
}

}  // namespace fccd
