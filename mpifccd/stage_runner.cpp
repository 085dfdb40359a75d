#include "mpifccd/stage_runner.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace fccd {

struct StageRunner::State {
    std::shared_ptr<Stage> stage;
    Finish finish;
    BufferPool results;

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Message> items;
    std::uint64_t started = 0;
    bool in_stage = false;
    bool closing = false;
};

StageRunner::StageRunner(std::shared_ptr<Stage> stage, const BufferPool& results, Finish finish)
    : state_{std::make_shared<State>()} {
    state_->stage = std::move(stage);
    state_->results = results;
    state_->finish = std::move(finish);
    thread_ = std::thread{[state = state_] { work(*state); }};
}

StageRunner::~StageRunner() {
    std::unique_lock lock{state_->mutex};
    state_->closing = true;
    state_->items.clear();
    const bool in_stage = state_->in_stage;
    lock.unlock();
    state_->changed.notify_one();
    if (in_stage) {
        thread_.detach();
    } else {
        thread_.join();
    }
}

void StageRunner::add(Message item) {
    {
        const std::scoped_lock lock{state_->mutex};
        state_->items.push_back(std::move(item));
    }
    state_->changed.notify_one();
}

std::optional<std::uint64_t> StageRunner::current_item() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->in_stage ? std::optional{state_->started} : std::nullopt;
}

void StageRunner::work(State& state) {
    while (true) {
        std::unique_lock lock{state.mutex};
        state.changed.wait(lock, [&] { return state.closing || !state.items.empty(); });
        if (state.closing) {
            return;
        }
        Message item = std::move(state.items.front());
        state.items.pop_front();
        ++state.started;
        state.in_stage = true;
        lock.unlock();

        Message outcome{
            .kind = Message::Kind::result, .ticket = item.ticket, .payload = state.results.acquire()};
        try {
            state.stage->process(item.payload->bytes(), *outcome.payload);
        } catch (const std::exception& error) {
            outcome.kind = dynamic_cast<const InputError*>(&error) != nullptr ? Message::Kind::refusal
                                                                              : Message::Kind::failure;
            outcome.payload->clear();
            outcome.payload->append(std::as_bytes(std::span{std::string_view{error.what()}}));
        }
        item.payload.reset();

        lock.lock();
        state.in_stage = false;
        if (state.closing) {
            return;
        }
        lock.unlock();
        state.finish(std::move(outcome));
    }
}

}  // namespace fccd
