// Prints the microseconds that the engine spends on an item that is empty, and is not batched with others.
#include <print>

#include "mpifccd/mpifccd.h"

namespace fccd {
namespace {

constexpr std::uint64_t items = 500'000;

class Nothing : public Source, public Stage, public Sink {
public:
    std::uint64_t delivered = 0;

    void run(Feed& feed) override {
        for (std::uint64_t i = 0; i < items; ++i) {
            feed.submit(feed.acquire());
        }
    }
    void process(std::span<std::byte> /*item*/, Buffer& /*result*/) override {}
    void consume(std::span<const std::byte> /*result*/) override { ++delivered; }
};

}  // namespace
}  // namespace fccd

int main() {  // NOLINT(bugprone-exception-escape)
    using namespace fccd;
    constexpr std::size_t depth = 256;
    MPIFCCD engine;
    const auto job = std::make_shared<Nothing>();
    BufferPool slots{(depth + 1) * engine.ranks()};
    const auto start = std::chrono::steady_clock::now();
    engine.stream({.source = engine.runs_source() ? job.get() : nullptr,
                   .slots = engine.runs_source() ? &slots : nullptr,
                   .stage = job,
                   .sink = engine.runs_sink() ? job.get() : nullptr,
                   .depth = depth});
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (engine.runs_sink()) {
        std::println("{:.3f}", took.count() / static_cast<double>(job->delivered));
    }
}
