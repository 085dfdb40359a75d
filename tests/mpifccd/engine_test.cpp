// Every rank runs every test. The items are numbers and text: the engine knows nothing of cameras.

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <numeric>
#include <thread>

#include "mpifccd/mpifccd.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Numbers = std::vector<std::uint64_t>;

MPIFCCD& engine() {
    static MPIFCCD instance;
    return instance;
}

Numbers first_numbers(std::size_t count) {
    Numbers numbers(count);
    std::ranges::iota(numbers, 0U);
    return numbers;
}

/// Item n is the number n, repeated up to 200 kB now and then, so that both of MPI's ways of sending are
/// used.
struct Counting : Source {
    std::uint64_t count = 0;
    std::function<void(Feed&)> afterwards;
    std::atomic<std::uint64_t> submitted = 0;

    void run(Feed& feed) override {
        for (std::uint64_t n = 0; n < count && !feed.stop_requested(); ++n, ++submitted) {
            Lease item = feed.acquire();
            item->resize(n % 16 == 1 ? 200'000 : 8);
            std::ranges::fill(view_as<std::uint64_t>(item->bytes()), n);
            feed.submit(std::move(item));
        }
        if (afterwards) {
            afterwards(feed);
        }
    }
};

struct Echo : Stage {
    std::function<void(std::uint64_t)> before;
    std::uint64_t processed = 0;

    void process(std::span<std::byte> item, Buffer& result) override {
        if (before) {
            before(from_bytes<std::uint64_t>(item));
        }
        ++processed;
        result.append(item);
    }
};

struct Collecting : Sink {
    std::function<void(std::uint64_t)> before;
    Numbers numbers;
    std::vector<std::string> failures;
    std::uint64_t status = 0;

    void consume(std::span<const std::byte> result) override {
        const std::uint64_t n = view_as<const std::uint64_t>(result).back();
        if (before) {
            before(n);
        }
        numbers.push_back(n);
    }
    void failed(std::uint64_t item, std::string_view reason) override {
        failures.push_back(std::format("{}: {}", item, reason));
    }
    void report(std::span<const std::byte> bytes) override { status = from_bytes<std::uint64_t>(bytes); }
};

class Engine : public testing::Test {
protected:
    void stream(std::uint64_t items, std::size_t depth = 2) {
        source.count = items;
        engine().stream({.source = &source,
                         .slots = &slots,
                         .stage = stage,
                         .sink = &sink,
                         .depth = depth,
                         .stop = &stop});
        EXPECT_EQ(slots.fill(), 0);
    }

    void expect_results(const Numbers& expected) const {
        EXPECT_EQ(sink.numbers, engine().runs_sink() ? expected : Numbers{});
    }

    Counting source;
    BufferPool slots{40};
    std::shared_ptr<Echo> stage = std::make_shared<Echo>();
    Collecting sink;
    StopFlag stop = false;
};

TEST_F(Engine, DeliversInOrderPastTheWrapOfItsTickets) {
    stream(10'000, 16);
    expect_results(first_numbers(10'000));
}

TEST_F(Engine, EndsWithNoItems) {
    stream(0);
    expect_results({});
}

TEST_F(Engine, KeepsOrderWhenItemsTakeUnequalTimeAndUsesEveryRank) {
    stage->before = [](std::uint64_t n) { std::this_thread::sleep_for(n % 7 == 0 ? 5ms : 1ms); };
    stream(100);
    expect_results(first_numbers(100));
    EXPECT_GT(stage->processed, 0U);
}

TEST_F(Engine, AStagesRefusalOfItsInputEndsTheJobAsOne) {
    struct Strict : Sink {
        void consume(std::span<const std::byte> /*result*/) override {}
    } strict;
    source.count = 10;
    stage->before = [](std::uint64_t n) { throw InputError{"{} is no good", n}; };
    EXPECT_THROW(engine().stream({.source = &source, .slots = &slots, .stage = stage, .sink = &strict}),
                 InputError);
}

TEST_F(Engine, AnExceptionInAStageIsThatItemsResult) {
    stage->before = [](std::uint64_t n) {
        if (n == 7) {
            throw std::runtime_error{"unlucky"};
        }
    };
    stream(10);
    expect_results({0, 1, 2, 3, 4, 5, 6, 8, 9});
    EXPECT_EQ(sink.failures,
              engine().runs_sink() ? std::vector<std::string>{"7: unlucky"} : std::vector<std::string>{});
}

TEST_F(Engine, ASourceThatThrowsStillDeliversAndEveryRankHearsOfIt) {
    source.afterwards = [](Feed& feed) {
        feed.report(bytes_of(std::uint64_t{42}));
        throw InputError{"bad tile"};
    };
    EXPECT_THAT([&] { stream(50); }, ThrowsMessage<InputError>(HasSubstr("bad tile")));
    expect_results(first_numbers(50));
    EXPECT_EQ(sink.status, engine().runs_sink() ? 42U : 0U);
}

TEST_F(Engine, ASinkThatThrowsStopsAnEndlessSourceAndTheNextJobIsClean) {
    sink.before = [](std::uint64_t n) {
        if (n == 20) {
            throw Error{"disk full"};
        }
    };
    EXPECT_THAT([&] { stream(UINT64_MAX); }, ThrowsMessage<Error>(HasSubstr("disk full")));
    expect_results(first_numbers(20));

    sink = {};
    stream(30);
    expect_results(first_numbers(30));
}

TEST_F(Engine, AStopOnTheSinkRankDrainsWhatWasSubmitted) {
    sink.before = [&](std::uint64_t n) { stop = n >= 100; };
    stream(UINT64_MAX);
    Numbers submitted{source.submitted};
    engine().reduce(submitted, Reduction::sum);
    expect_results(first_numbers(submitted[0]));
}

TEST_F(Engine, ASlowSinkHoldsBackTheSource) {
    sink.before = [&](std::uint64_t /*n*/) {
        if (!stop.exchange(true)) {
            std::this_thread::sleep_for(300ms);
        }
    };
    stream(UINT64_MAX);
    EXPECT_LE(source.submitted, 40U + 16U + 1U);  // the slots, the window, and one that waited for a slot
}

TEST_F(Engine, ReducesToTheSinkAndBroadcastsFromIt) {
    const auto ranks = static_cast<std::uint64_t>(engine().ranks());
    const Numbers own(100'000, (std::uint64_t{1} << 40U) + static_cast<std::uint64_t>(engine().rank()));
    Numbers sum = own;
    Numbers highest = own;
    engine().reduce(sum, Reduction::sum);
    engine().reduce(highest, Reduction::max);
    sum.resize(engine().runs_sink() ? sum.size() : 0);
    engine().broadcast(sum);
    engine().broadcast(highest);
    EXPECT_EQ(sum, Numbers(own.size(), (ranks << 40U) + ranks * (ranks - 1) / 2));
    EXPECT_EQ(highest, Numbers(own.size(), (std::uint64_t{1} << 40U) + ranks - 1));
}

// Last, since it breaks the engine for good.
TEST_F(Engine, AStageThatHangsEndsTheJobAndIsNamed) {
    if (engine().ranks() > 1) {
        GTEST_SKIP() << "the command tests lose ranks, under a supervisor that cleans up after them";
    }
    const auto released = std::make_shared<std::latch>(1);
    stage->before = [released](std::uint64_t n) {
        if (n == 3) {
            released->wait();
        }
    };
    source.count = UINT64_MAX;
    const StreamJob job{.source = &source, .slots = &slots, .stage = stage, .sink = &sink, .deadline = 500ms};
    EXPECT_THAT([&] { engine().stream(job); },
                ThrowsMessage<RankLost>(HasSubstr("rank 0 has spent over 0.5 s")));
    expect_results({0, 1, 2});
}

}  // namespace
}  // namespace fccd
