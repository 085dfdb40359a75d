#include "processing/core/graph_runner.h"
#include "processing/core/lone_team.h"

namespace fccd {
namespace {

constexpr std::size_t fan = 4;

/// Merges the `values` of all ranks, and gives each the result.
template <typename Values, typename Merge>
void merge_everywhere(Team& team, Values& values, Merge merge) {
    TaskGraph graph;
    const auto own = graph.source(team.size(), [&](std::size_t /*rank*/) { return std::move(values); });
    const auto ranks = graph.source(team.size(), [](std::size_t rank) { return rank; });
    graph.broadcast(graph.reduce(own, fan, merge), ranks, fan,
                    [&](std::size_t /*i*/, const Values& all, std::size_t /*rank*/) { values = all; });
    team.run("", graph);
}

}  // namespace

void share(Team& team, std::vector<std::byte>& bytes) {
    if (!team.leads()) {
        bytes.clear();
    }
    merge_everywhere(team, bytes,
                     [](auto parts) { return *std::ranges::max(parts, {}, &std::vector<std::byte>::size); });
}

void combine(Team& team, std::span<std::uint64_t> values, bool sum) {
    if (team.size() == 1) {
        return;
    }
    std::vector<std::uint64_t> all{values.begin(), values.end()};
    merge_everywhere(team, all, [sum](auto parts) {
        std::vector<std::uint64_t> merged = *parts[0];
        for (const auto* part : parts.subspan(1)) {
            std::ranges::transform(merged, *part, merged.begin(),
                                   [sum](auto a, auto b) { return sum ? a + b : std::max(a, b); });
        }
        return merged;
    });
    std::ranges::copy(all, values.begin());
}

void LoneTeam::deal(std::string_view doing, std::size_t items, const Work& work, const Take& take) {
    TaskGraph graph;
    Buffer result;
    graph.source(items, [&](std::size_t item) {
        result.clear();
        work(item, result);
        take(result.bytes());
    });
    run(doing, graph);
}

void LoneTeam::run(std::string_view /*doing*/, const TaskGraph& graph) {
    GraphRunner{graph, 0, {1, 0}, nullptr}.run(nullptr, stop_);
}

}  // namespace fccd
