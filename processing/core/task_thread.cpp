#include "processing/core/task_thread.h"

#include <future>
#include <memory>

#include "processing/core/log.h"

namespace fccd {

TaskThread::TaskThread(std::chrono::milliseconds interval, Task tick)
    : thread_{[this, interval, tick = std::move(tick)] { work(interval, tick); }} {}

TaskThread::~TaskThread() {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
    changed_.notify_one();
}

void TaskThread::post(Task task) {
    const std::scoped_lock lock{mutex_};
    tasks_.push_back(std::move(task));
    changed_.notify_one();
}

void TaskThread::call(const Task& task) {
    const auto packaged = std::make_shared<std::packaged_task<void()>>(task);
    std::future<void> done = packaged->get_future();
    post([packaged] { (*packaged)(); });
    done.get();
}

void TaskThread::work(std::chrono::milliseconds interval, const Task& tick) {
    auto next_tick = std::chrono::steady_clock::now();
    while (true) {
        std::unique_lock lock{mutex_};
        changed_.wait_until(lock, next_tick, [this] { return closing_ || !tasks_.empty(); });
        const auto now = std::chrono::steady_clock::now();
        Task task;
        if (!closing_ && now >= next_tick) {
            task = tick;
        } else if (tasks_.empty()) {
            return;
        } else {
            task = std::move(tasks_.front());
            tasks_.pop_front();
        }
        lock.unlock();
        try {
            task();
        } catch (const std::exception& error) {
            log::info("error: {}", error.what());
        }
        if (now >= next_tick) {
            next_tick = std::chrono::steady_clock::now() +
                        interval;  // from its end, so that a slow tick starves no task
        }
    }
}

}  // namespace fccd
