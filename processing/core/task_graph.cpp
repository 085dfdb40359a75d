#include "processing/core/task_graph.h"

#include <numeric>

namespace fccd {

TaskGraph::Layer TaskGraph::following(std::size_t layer, std::vector<Input> inputs) const {
    return {.count = layers_[layer].count, .inputs = std::move(inputs), .rank_of = layers_[layer].rank_of};
}

TaskGraph::Layer TaskGraph::spread(std::size_t layer, std::size_t stride, const Input& input) const {
    return {.count = (layers_[layer].count + stride - 1) / stride,
            .inputs = {input},
            .rank_of = [stride, rank_of = layers_[layer].rank_of](std::size_t i, Ranks ranks) {
                return rank_of(i * stride, ranks);
            }};
}

TaskGraph::Input TaskGraph::relay(std::size_t root, const Type* type, std::size_t leaves, std::size_t k) {
    const std::size_t count = layers_[leaves].count;
    const auto children_of = [&](std::size_t parents, std::size_t stride) {
        return Input{.layer = parents,
                     .type = type,
                     .count_for = [](std::size_t /*i*/) { return std::size_t{1}; },
                     .readers_of =
                         [k, children = (count + stride - 1) / stride](std::size_t i) {
                             Indices readers(std::min(k, children - i * k));
                             std::ranges::iota(readers, i * k);
                             return readers;
                         }};
    };
    std::size_t stride = 1;
    while (stride * k < count) {
        stride *= k;
    }
    std::size_t parents = root;
    for (; stride > 1; stride /= k) {
        layers_.push_back(spread(leaves, stride, children_of(parents, stride)));
        layers_.back().work = [](std::size_t /*i*/, Arguments in) { return in[0].value; };
        parents = layers_.size() - 1;
    }
    return children_of(parents, 1);
}

}  // namespace fccd
