#include "daemon/station/crew.h"

#include <malloc.h>

#include <algorithm>

#include "daemon/acquisition/dark_job.h"

namespace fccd {
namespace {

/// Reduces a frame in every way that a writer might want, since one can be opened in mid-run.
class EveryForm : public Stage {
public:
    void process(std::span<std::byte> item, Buffer& result) override {
        for (const auto& stage : stages) {
            stage->process(item, result);
        }
    }

    std::vector<std::unique_ptr<ReductionStage>> stages;
};

}  // namespace

Crew::Crew(MPIFCCD& engine, const Settings& settings, const StopFlag& quit)
    : engine_{engine}, quit_{quit}, job_{engine, settings, std::nullopt} {
    // Only the source rank knows a port that the kernel picked.
    const Endpoint own = engine.runs_source() ? Endpoint::parse(job_.input_name(), "--listen") : Endpoint{};
    std::array<std::uint64_t, 2> found{own.address, own.port};
    engine.reduce(found, Reduction::max);
    address_ = Endpoint{static_cast<std::uint32_t>(found[0]), static_cast<std::uint16_t>(found[1])}.text();
}

void Crew::follow_orders() {
    for (Order order = share({}); order.kind != Order::Kind::dismiss; order = share({})) {
        try {
            carry_out(order, nullptr, quit_);
        } catch (const Error&) {
            if (engine_.broken()) {
                throw;  // anything else is thrown on the sink rank too, which reports it
            }
        }
    }
}

bool Crew::check_in() {
    carry_out(share({Order::Kind::check_in}), nullptr, quit_);
    return anyone_quits_[0] != 0;
}

void Crew::prepare(const Recipe& recipe, const FrameFormat& format) {
    if (recipe_ == recipe) {
        return;
    }
    recipe_.reset();
    dark_to_share_ = recipe.dark;
    carry_out(share({Order::Kind::prepare, {format}, recipe.reduction, recipe.dark != nullptr, recipe.dense}),
              nullptr, quit_);
    recipe_ = recipe;
}

void Crew::run(const FramePlan& plan, Sink& sink, const StopFlag& stop) {
    carry_out(share({Order::Kind::run, plan}), &sink, stop);
}

void Crew::sum_darks(const FramePlan& plan, bool first, Sink& sink, const StopFlag& stop) {
    carry_out(share({first ? Order::Kind::first_darks : Order::Kind::more_darks, plan}), &sink, stop);
}

std::vector<DarkSums> Crew::take_dark_sums() {
    carry_out(share({Order::Kind::take_dark_sums}), nullptr, quit_);
    return std::exchange(dark_sums_, {});
}

void Crew::dismiss() {
    share({Order::Kind::dismiss});
}

Crew::Order Crew::share(const Order& order) {
    std::vector orders{order};
    engine_.broadcast(orders);
    return orders.front();
}

void Crew::carry_out(const Order& order, Sink* sink, const StopFlag& stop) {
    using enum Order::Kind;
    if (order.kind == check_in) {
        anyone_quits_ = {quit_ ? 1U : 0U};
        engine_.reduce(anyone_quits_, Reduction::max);
        give_back_memory();
    } else if (order.kind == prepare) {
        make_stage(order);
        job_.prepare(order.plan.format);
    } else if (order.kind == run) {
        job_.stream(order.plan, stage_, sink, stop);
    } else if (order.kind == take_dark_sums) {
        auto sums = combine_dark_sums(engine_, *std::exchange(dark_stage_, nullptr));
        dark_sums_ = engine_.runs_sink() ? std::move(sums) : std::vector<DarkSums>{};
    } else {
        if (order.kind == first_darks) {
            dark_stage_ = std::make_shared<DarkStage>(order.plan.format.geometry());
        }
        job_.stream(order.plan, dark_stage_, sink, stop);
    }
}

/// Each run has threads of its own, and the allocator would keep all that each of them had once freed.
void Crew::give_back_memory() {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_trim_) {
        next_trim_ = now + std::chrono::seconds{5};
        ::malloc_trim(0);
    }
}

void Crew::make_stage(const Order& order) {
    const Geometry& geometry = order.plan.format.geometry();
    Dark dark = dark_to_share_ ? *dark_to_share_ : Dark{geometry};
    share_dark(engine_, dark);
    const auto every_form = std::make_shared<EveryForm>();
    for (const auto& [storage, wanted] :
         {std::pair{Storage::raw, true}, {Storage::dense, order.dense}, {Storage::sparse, order.has_dark}}) {
        ReductionOptions options = order.reduction;
        options.storage = storage;
        if (wanted) {
            every_form->stages.push_back(std::make_unique<ReductionStage>(geometry, options, &dark));
        }
    }
    stage_ = every_form;
}

}  // namespace fccd
