#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>

#include "processing/core/packing.h"

namespace fccd {

/// A numbered set of tasks in a graph, each of which yields a T.
template <typename T>
struct Tasks {
    std::size_t layer;
    std::size_t count;
};

/// What a neighbour has cut from its value for one task.
template <typename T>
struct Halo {
    std::size_t from;
    const T& value;
};

/// Work as tasks with typed inputs and outputs, for `Team::run`. Every rank builds the same graph.
///
/// What a task gets depends on the graph alone, so the result is the same on any number of ranks. Tasks are
/// described by rules, not listed, so a graph of any size takes no memory. Values must be packable.
class TaskGraph {
public:
    using Indices = std::vector<std::size_t>;

    /// `make(i)`. Tasks are dealt to the ranks in turn, `run` at a time, starting with rank 0, and what
    /// follows from a task stays on its rank. They start in order, when their rank has nothing else to do.
    template <typename Make>
    auto source(std::size_t count, const Make& make, std::size_t run = 1) {
        using Result = std::invoke_result_t<Make, std::size_t>;
        return add<Result>({.count = count,
                            .run = run,
                            .rank_of = [run](std::size_t i, Ranks ranks) { return i / run % ranks.count; }},
                           [make](std::size_t i, Arguments /*none*/) { return make(i); });
    }

    /// The same, with task i in the place `home(i)` of the deal, for one that a rank keeps something for.
    template <typename Make>
    auto source(std::size_t count, const Make& make, const std::function<std::size_t(std::size_t)>& home) {
        const auto tasks = source(count, make);
        layers_.back().rank_of = [home](std::size_t i, Ranks ranks) { return home(i) % ranks.count; };
        return tasks;
    }

    /// `work(i, value)`.
    template <typename T, typename Work>
    auto map(Tasks<T> from, const Work& work) {
        using Result = std::invoke_result_t<Work, std::size_t, const T&>;
        return add<Result>(following(from.layer, {one_to_one(from)}),
                           [work](std::size_t i, Arguments in) { return work(i, as<T>(in[0])); });
    }

    /// Each task calls `cut(from, to, value)` for all of `neighbours(from)`. Then it runs `work(i, value,
    /// halos)` with its own value and, by rising `from`, what was cut for it. Being neighbours must be
    /// mutual.
    template <typename T, typename Cut, typename Work>
    auto exchange(Tasks<T> from, const std::function<Indices(std::size_t)>& neighbours, const Cut& cut,
                  const Work& work) {
        using Part = std::invoke_result_t<Cut, std::size_t, std::size_t, const T&>;
        using Result = std::invoke_result_t<Work, std::size_t, const T&, std::span<const Halo<Part>>>;
        const Input halos{.layer = from.layer,
                          .type = &type_of<Part>,
                          .count_for = [neighbours](std::size_t i) { return neighbours(i).size(); },
                          .readers_of = neighbours,
                          .cut = [cut](std::size_t i, std::size_t to, const void* value) -> Value {
                              return std::make_shared<Part>(cut(i, to, *static_cast<const T*>(value)));
                          }};
        return add<Result>(following(from.layer, {one_to_one(from), halos}),
                           [work](std::size_t i, Arguments in) {
                               std::vector<Halo<Part>> parts;
                               for (const Argument& part : in.subspan(1)) {
                                   parts.push_back({part.from, as<Part>(part)});
                               }
                               return work(i, as<T>(in[0]), std::span<const Halo<Part>>{parts});
                           });
    }

    /// `count` tasks, each of which runs `work(group, parts)` on the values of its `members(group)`, given by
    /// rising number as pointers. `group_of` must agree. The members' ranks take such tasks in turn.
    template <typename T, typename Work>
    auto regroup(Tasks<T> from, std::size_t count, const std::function<Indices(std::size_t)>& members,
                 const std::function<std::size_t(std::size_t)>& group_of, const Work& work) {
        using Result = std::invoke_result_t<Work, std::size_t, std::span<const T* const>>;
        const Input parts{.layer = from.layer,
                          .type = &type_of<T>,
                          .count_for = [members](std::size_t group) { return members(group).size(); },
                          .readers_of = [group_of](std::size_t i) { return Indices{group_of(i)}; }};
        const auto rank_of = [members, rank_of_member = layers_[from.layer].rank_of](std::size_t group,
                                                                                     Ranks ranks) {
            const Indices all = members(group);
            return rank_of_member(all[group % all.size()], ranks);
        };
        return add<Result>(
            {.count = count, .inputs = {parts}, .rank_of = rank_of},
            [work](std::size_t group, Arguments in) { return work(group, pointers_to<T>(in)); });
    }

    /// One task, from a tree in which `merge(parts)` joins up to `k` adjacent values, given in their order as
    /// pointers. So a merge must be associative, but need not be commutative.
    template <typename T, typename Merge>
    Tasks<T> reduce(Tasks<T> from, std::size_t k, const Merge& merge) {
        while (from.count > 1) {
            const Input group{
                .layer = from.layer,
                .type = &type_of<T>,
                .count_for = [k, n = from.count](std::size_t i) { return std::min(k, n - i * k); },
                .readers_of = [k](std::size_t i) { return Indices{i / k}; }};
            from = add<T>(spread(from.layer, k, group), [merge](std::size_t /*i*/, Arguments in) {
                return merge(std::span<const T* const>{pointers_to<T>(in)});
            });
        }
        return from;
    }

    /// Hands the value of the task `one` down a `k`-way tree to each of `to`, for `work(i, shared, value)`.
    template <typename Shared, typename T, typename Work>
    auto broadcast(Tasks<Shared> one, Tasks<T> to, std::size_t k, const Work& work) {
        using Result = std::invoke_result_t<Work, std::size_t, const Shared&, const T&>;
        return add<Result>(
            following(to.layer, {relay(one.layer, &type_of<Shared>, to.layer, k), one_to_one(to)}),
            [work](std::size_t i, Arguments in) { return work(i, as<Shared>(in[0]), as<T>(in[1])); });
    }

    /// `take(i, value)` on the leading rank, in no fixed order.
    template <typename T, typename Take>
    void gather(Tasks<T> from, const Take& take) {
        add<void>({.count = from.count,
                   .inputs = {one_to_one(from)},
                   .rank_of = [](std::size_t /*i*/, Ranks ranks) { return ranks.leader; }},
                  [take](std::size_t i, Arguments in) { take(i, as<T>(in[0])); });
    }

    /// Values that wait for their task beyond this many bytes on a rank go to a nameless file in that folder.
    std::size_t waiting_bytes = std::numeric_limits<std::size_t>::max();
    std::filesystem::path spill_folder{};

    // The rest is for those that run a graph.

    using Value = std::shared_ptr<const void>;

    struct Type {
        std::size_t (*size_of)(const void* value);
        void (*pack)(const void* value, Buffer& into);
        Value (*unpack)(std::span<const std::byte> bytes);
    };

    struct Ranks {
        std::size_t count;
        std::size_t leader;
    };

    struct Argument {
        std::size_t from;
        Value value;
    };
    /// In the order of the inputs, and within each by `from`.
    using Arguments = std::span<const Argument>;

    struct Input {
        std::size_t layer;
        const Type* type;
        /// How many of that layer's values a task of this one reads.
        std::function<std::size_t(std::size_t)> count_for;
        /// The tasks of this layer that read a value of that one.
        std::function<Indices(std::size_t)> readers_of;
        std::function<Value(std::size_t from, std::size_t to, const void*)> cut{};
    };

    struct Layer {
        std::size_t count;
        std::vector<Input> inputs{};
        std::size_t run = 1;
        std::function<std::size_t(std::size_t, Ranks)> rank_of;
        std::function<Value(std::size_t, Arguments)> work{};
    };

    [[nodiscard]] std::span<const Layer> layers() const { return layers_; }

private:
    template <typename T>
    static constexpr Type type_of{
        [](const void* value) { return packing::size_of(*static_cast<const T*>(value)); },
        [](const void* value, Buffer& into) { packing::pack(*static_cast<const T*>(value), into); },
        [](std::span<const std::byte> bytes) -> Value {
            auto value = std::make_shared<T>();
            packing::unpack(bytes, *value);
            return value;
        }};

    template <typename T>
    static const T& as(const Argument& argument) {
        return *static_cast<const T*>(argument.value.get());
    }

    template <typename T>
    static std::vector<const T*> pointers_to(Arguments arguments) {
        std::vector<const T*> values;
        for (const Argument& argument : arguments) {
            values.push_back(&as<T>(argument));
        }
        return values;
    }

    template <typename T>
    static Input one_to_one(Tasks<T> from) {
        return {.layer = from.layer,
                .type = &type_of<T>,
                .count_for = [](std::size_t /*i*/) { return std::size_t{1}; },
                .readers_of = [](std::size_t i) { return Indices{i}; }};
    }

    template <typename Result, typename Work>
    Tasks<Result> add(Layer layer, const Work& work) {
        layer.work = [work](std::size_t i, Arguments arguments) -> Value {
            if constexpr (std::is_void_v<Result>) {
                work(i, arguments);
                return nullptr;
            } else {
                return std::make_shared<Result>(work(i, arguments));
            }
        };
        layers_.push_back(std::move(layer));
        return {layers_.size() - 1, layers_.back().count};
    }

    /// A task beside each of `layer`.
    [[nodiscard]] Layer following(std::size_t layer, std::vector<Input> inputs) const;
    /// A task beside every `stride`th of `layer`.
    [[nodiscard]] Layer spread(std::size_t layer, std::size_t stride, const Input& input) const;
    /// Adds the inner nodes of a broadcast's tree, and returns the input of its leaves.
    [[nodiscard]] Input relay(std::size_t root, const Type* type, std::size_t leaves, std::size_t k);

    std::vector<Layer> layers_;
};

}  // namespace fccd
