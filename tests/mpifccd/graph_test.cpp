// Every rank runs every test. The expected values are worked out serially, without a graph.

#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <numeric>
#include <random>

#include "mpifccd/mpifccd.h"
#include "processing/core/task_graph.h"

namespace fccd {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Numbers = std::vector<std::uint64_t>;

MPIFCCD& engine() {
    static MPIFCCD instance;
    return instance;
}

/// Runs the graph, and expects these values of `tasks` on the sink.
template <typename T>
void expect_values(TaskGraph& graph, Tasks<T> tasks, const std::vector<T>& expected) {
    std::vector<T> values(tasks.count);
    std::size_t taken = 0;
    graph.gather(tasks, [&](std::size_t i, const T& value) {
        values[i] = value;
        ++taken;
    });
    engine().run(graph);
    EXPECT_EQ(taken, engine().runs_sink() ? expected.size() : 0);
    if (engine().runs_sink()) {
        EXPECT_EQ(values, expected);
    }
}

std::string bracketed(std::span<const std::string* const> parts) {
    std::string joined = "(";
    for (const std::string* part : parts) {
        joined += *part;
    }
    return joined + ")";
}

TEST(TaskGraph, ReducesAdjacentValuesInOrder) {
    TaskGraph graph;
    const auto digits = graph.source(10, [](std::size_t i) { return std::to_string(i); });
    expect_values(graph, graph.reduce(digits, 3, bracketed), {"(((012)(345)(678))((9)))"});
}

TEST(TaskGraph, RegroupsValuesAndSharesTheGroupsOut) {
    TaskGraph graph;
    const auto digits = graph.source(10, [](std::size_t i) { return std::to_string(i); });
    const auto members = [](std::size_t group) {
        return group < 2 ? TaskGraph::Indices{group, group + 4, group + 8}
                         : TaskGraph::Indices{group, group + 4};
    };
    std::size_t own_groups = 0;
    const auto join = [&](std::size_t /*group*/, std::span<const std::string* const> parts) {
        ++own_groups;
        return bracketed(parts);
    };
    expect_values(graph,
                  graph.regroup(
                      digits, 4, members, [](std::size_t i) { return i % 4; }, join),
                  {"(048)", "(159)", "(26)", "(37)"});
    EXPECT_LT(own_groups, engine().ranks() > 1 ? 4U : 5U);
}

TEST(TaskGraph, BroadcastsAReductionToEveryTask) {
    for (const auto& [count, k] : {std::pair{1UZ, 2UZ}, {2, 2}, {9, 3}, {10, 3}, {37, 2}, {50, 64}}) {
        TaskGraph graph;
        const auto numbers = graph.source(count, [](std::size_t i) { return std::uint64_t{i}; }, /*run=*/2);
        const auto sum = graph.reduce(numbers, k, [](auto parts) {
            return std::transform_reduce(parts.begin(), parts.end(), 0UL, std::plus{},
                                         [](auto* n) { return *n; });
        });
        Numbers expected(count);
        std::ranges::iota(expected, count * (count - 1) / 2);
        expect_values(
            graph,
            graph.broadcast(sum, numbers, k, [](std::size_t /*i*/, auto all, auto own) { return all + own; }),
            expected);
    }
}

struct Segment {
    std::string name;
    Numbers cells;

    auto fields(this auto& self) { return std::tie(self.name, self.cells); }
};

/// Five steps of cell = 3 left + 5 cell + 7 right along a line that is cut into segments.
void expect_diffusion(std::size_t segments, std::size_t length, std::size_t run, std::size_t waiting_bytes) {
    const auto step = [](const Numbers& line, std::uint64_t left, std::uint64_t right) {
        Numbers next(line.size());
        for (std::size_t i = 0; i < line.size(); ++i) {
            next[i] = 3 * (i > 0 ? line[i - 1] : left) + 5 * line[i] +
                      7 * (i + 1 < line.size() ? line[i + 1] : right);
        }
        return next;
    };
    Numbers line(segments * length);
    std::ranges::generate(line, std::mt19937_64{segments});
    const auto part = [length](const Numbers& whole, std::size_t i) {
        const auto cells = std::span{whole}.subspan(i * length, length);
        return Numbers{cells.begin(), cells.end()};
    };
    const auto neighbours = [segments](std::size_t i) {
        TaskGraph::Indices found{i - 1, i + 1};
        std::erase_if(found, [segments](std::size_t each) { return each >= segments; });
        return found;
    };

    TaskGraph graph;
    graph.waiting_bytes = waiting_bytes;
    graph.spill_folder = testing::TempDir();
    auto state = graph.source(segments, [=](std::size_t i) { return Segment{"line", part(line, i)}; }, run);
    for (int pass = 0; pass < 5; ++pass) {
        line = step(line, 0, 0);
        state = graph.exchange(
            state, neighbours,
            [](std::size_t from, std::size_t to, const Segment& own) {
                return to < from ? own.cells.front() : own.cells.back();
            },
            [step](std::size_t i, const Segment& own, auto halos) {
                std::array<std::uint64_t, 2> ends{};
                for (const auto& halo : halos) {
                    ends.at(halo.from > i) = halo.value;
                }
                return Segment{own.name, step(own.cells, ends[0], ends[1])};
            });
    }
    std::vector<Numbers> expected(segments);
    std::ranges::generate(expected, [&, i = 0UZ]() mutable { return part(line, i++); });
    expect_values(
        graph,
        graph.map(state, [](std::size_t /*i*/,
                            const Segment& own) { return own.name == "line" ? own.cells : Numbers{}; }),
        expected);
}

TEST(TaskGraph, ExchangesHalosWhateverTheSplitAndTheMemory) {
    std::mt19937 random{7};
    for (int round = 0; round < 8; ++round) {
        const std::size_t segments = 1 + random() % 30;
        const std::size_t length = round % 2 == 0 ? 3 : 20'000;
        expect_diffusion(segments, length, 1 + random() % 4, round % 4 < 2 ? 0 : SIZE_MAX);
    }
}

TEST(TaskGraph, HoldsFewValuesOfALongSweep) {
    std::atomic<int> made = 0;
    std::atomic<int> most_waiting = 0;
    TaskGraph graph;
    const auto numbers = graph.source(2000, [&](std::size_t i) {
        most_waiting = std::max<int>(most_waiting, ++made);
        return i;
    });
    graph.map(numbers, [&](std::size_t /*i*/, std::size_t /*n*/) { --made; });
    engine().run(graph);
    EXPECT_EQ(most_waiting, 1);
}

TEST(TaskGraph, WhatOneTaskThrowsIsThrownOnEveryRankAndTheNextGraphRuns) {
    TaskGraph graph;
    const auto digits = graph.source(500, [](std::size_t i) {
        if (i == 101) {
            throw InputError{"block {} is damaged", i};
        }
        return std::string(100'000, 'x');
    });
    graph.reduce(digits, 2, [](auto parts) { return *parts[0]; });
    EXPECT_THAT([&] { engine().run(graph); }, ThrowsMessage<InputError>(HasSubstr("block 101 is damaged")));
    expect_diffusion(4, 2, 1, 0);
}

TEST(TaskGraph, AStopOnOneRankEndsTheJobOnAll) {
    StopFlag stop = false;
    TaskGraph graph;
    graph.source(1'000'000, [&](std::size_t i) { stop = stop || i == 24; });
    EXPECT_THAT([&] { engine().run(graph, {.stop = &stop}); },
                ThrowsMessage<Error>(HasSubstr("interrupted")));
}

TEST(TaskGraph, AFolderThatTakesNoSpillIsNamed) {
    TaskGraph graph;
    graph.waiting_bytes = 0;
    graph.spill_folder = "/no/such/folder";
    graph.reduce(graph.source(4, [](std::size_t i) { return std::to_string(i); }), 2, bracketed);
    EXPECT_THAT([&] { engine().run(graph); }, ThrowsMessage<Error>(HasSubstr("/no/such/folder")));
}

}  // namespace
}  // namespace fccd
