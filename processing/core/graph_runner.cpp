#include "processing/core/graph_runner.h"

namespace fccd {
namespace {

constexpr std::size_t no_more = std::numeric_limits<std::size_t>::max();
/// How often the deal of source tasks may go round the ranks ahead of the slowest.
constexpr std::size_t turns_ahead = 3;

}  // namespace

GraphRunner::GraphRunner(const TaskGraph& graph, std::size_t rank, TaskGraph::Ranks ranks, Send send)
    : graph_{graph}, rank_{rank}, ranks_{ranks}, send_{std::move(send)} {
    for (const TaskGraph::Layer& layer : graph_.layers()) {
        lead_allowed_ = std::max(lead_allowed_, turns_ahead * layer.run * ranks_.count);
    }
    for (std::size_t each = 0; each < ranks_.count; ++each) {
        next_source_.push_back(first_source(each, 0));
    }
}

void GraphRunner::run(const std::function<void(double)>& progress, const StopFlag* stop) {
    std::size_t total = 0;
    for (const TaskGraph::Layer& layer : graph_.layers()) {
        for (std::size_t index = 0; index < layer.count; ++index) {
            total += layer.rank_of(index, ranks_) == rank_ ? 1 : 0;
        }
    }
    for (std::size_t done = 0; done < total; ++done) {
        if (stop != nullptr && *stop) {
            throw Error{"interrupted, so nothing was written"};
        }
        std::optional<Start> start = next_task();
        if (!start) {
            return;
        }
        const TaskGraph::Value value =
            graph_.layers()[start->task.layer].work(start->task.index, start->arguments);
        start->arguments.clear();
        pass_on(start->task, value);
        if (progress) {
            progress(static_cast<double>(done + 1) / static_cast<double>(total));
        }
    }
}

std::optional<GraphRunner::Start> GraphRunner::next_task() {
    std::unique_lock lock{mutex_};
    std::size_t& number = next_source_[rank_];
    changed_.wait(lock, [&] {
        return abandoned_ || !ready_.empty() ||
               (number != no_more && number - std::ranges::min(next_source_) < lead_allowed_);
    });
    if (abandoned_) {
        return std::nullopt;
    }
    if (!ready_.empty()) {
        return take_ready();
    }
    const std::optional<Task> task = source_at(number);
    number = first_source(rank_, number + 1);
    const std::shared_ptr<Buffer> letter = std::make_shared<Buffer>();
    letter->append(bytes_of(number));
    for (std::size_t other = 0; other < ranks_.count; ++other) {
        if (other != rank_) {
            send_(other, letter);
        }
    }
    return task.transform([](Task source) { return Start{source, {}}; });
}

GraphRunner::Start GraphRunner::take_ready() {
    Start start{ready_.extract(ready_.begin()).value(), {}};
    std::vector<Arrival> arrivals = std::move(waiting_.extract(start.task).mapped().arrivals);
    std::ranges::sort(arrivals, {}, [](const Arrival& each) { return std::pair{each.input, each.from}; });
    for (Arrival& arrival : arrivals) {
        if (arrival.value) {
            held_bytes_ -= arrival.place.size;
        } else if (spill_) {
            spill_->take(arrival.place, spilling_);
            arrival.value =
                graph_.layers()[start.task.layer].inputs[arrival.input].type->unpack(spilling_.bytes());
        }
        start.arguments.push_back({arrival.from, std::move(arrival.value)});
    }
    return start;
}

std::optional<GraphRunner::Task> GraphRunner::source_at(std::size_t number) const {
    for (std::size_t layer = 0; layer < graph_.layers().size(); ++layer) {
        const TaskGraph::Layer& tasks = graph_.layers()[layer];
        if (tasks.inputs.empty()) {
            if (number < tasks.count) {
                return Task{layer, number};
            }
            number -= tasks.count;
        }
    }
    return std::nullopt;
}

std::size_t GraphRunner::first_source(std::size_t rank, std::size_t number) const {
    for (; const std::optional<Task> task = source_at(number); ++number) {
        if (rank_of(*task) == rank) {
            return number;
        }
    }
    return no_more;
}

std::size_t GraphRunner::rank_of(Task task) const {
    return graph_.layers()[task.layer].rank_of(task.index, ranks_);
}

void GraphRunner::pass_on(Task task, const TaskGraph::Value& value) {
    const auto pass_to = [&](const Address& address, const TaskGraph::Input& input) {
        TaskGraph::Value part = input.cut ? input.cut(task.index, address.reader.index, value.get()) : value;
        if (const std::size_t rank = rank_of(address.reader); rank != rank_) {
            const std::shared_ptr<Buffer> letter = letters_.acquire();
            letter->append(bytes_of(address));
            input.type->pack(part.get(), *letter);
            send_(rank, letter);
        } else {
            deliver(address, std::move(part));
        }
    };
    for (std::size_t layer = task.layer + 1; layer < graph_.layers().size(); ++layer) {
        const std::vector<TaskGraph::Input>& inputs = graph_.layers()[layer].inputs;
        for (std::size_t input = 0; input < inputs.size(); ++input) {
            if (inputs[input].layer == task.layer) {
                for (const std::size_t reader : inputs[input].readers_of(task.index)) {
                    pass_to({{layer, reader}, input, task.index}, inputs[input]);
                }
            }
        }
    }
}

void GraphRunner::deliver(const Address& address, TaskGraph::Value value) {
    const std::vector<TaskGraph::Input>& inputs = graph_.layers()[address.reader.layer].inputs;
    const TaskGraph::Type& type = *inputs[address.input].type;
    const std::scoped_lock lock{mutex_};
    const auto [entry, is_first] = waiting_.try_emplace(address.reader, 0);
    Waiting& task = entry->second;
    if (is_first) {
        for (const TaskGraph::Input& input : inputs) {
            task.missing += input.count_for(address.reader.index);
        }
    }
    --task.missing;
    Arrival arrival{address.input, address.from, nullptr, {0, type.size_of(value.get())}};
    // The newest goes to the disk: in a sweep, it is the one that is needed last.
    if (task.missing > 0 && held_bytes_ + arrival.place.size > graph_.waiting_bytes) {
        spilling_.clear();
        type.pack(value.get(), spilling_);
        arrival.place = (spill_ ? *spill_ : spill_.emplace(graph_.spill_folder)).put(spilling_.bytes());
    } else {
        held_bytes_ += arrival.place.size;
        arrival.value = std::move(value);
    }
    task.arrivals.push_back(std::move(arrival));
    if (task.missing == 0) {
        ready_.insert(address.reader);
        changed_.notify_one();
    }
}

void GraphRunner::receive(std::size_t rank, std::span<const std::byte> letter) {
    if (letter.size() >= sizeof(Address)) {
        const auto address = from_bytes<Address>(letter);
        const TaskGraph::Type& type = *graph_.layers()[address.reader.layer].inputs[address.input].type;
        deliver(address, type.unpack(letter.subspan(sizeof address)));
        return;
    }
    const std::scoped_lock lock{mutex_};
    next_source_[rank] = from_bytes<std::size_t>(letter);
    changed_.notify_one();
}

void GraphRunner::abandon() {
    const std::scoped_lock lock{mutex_};
    abandoned_ = true;
    changed_.notify_one();
}

}  // namespace fccd
