#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace fccd {

/// Runs tasks one after another on a thread of its own. What a posted task or the tick throws is logged.
class TaskThread {
public:
    using Task = std::function<void()>;

    /// `tick` runs between tasks, at once and then every `interval`.
    explicit TaskThread(std::chrono::milliseconds interval = std::chrono::hours{1}, Task tick = [] {});
    /// Finishes the tasks that wait.
    ~TaskThread();
    TaskThread(const TaskThread&) = delete;
    TaskThread& operator=(const TaskThread&) = delete;

    void post(Task task);
    /// Waits for `task`, and so for all before it, and throws what it throws. Not from the thread itself.
    void call(const Task& task);

private:
    void work(std::chrono::milliseconds interval, const Task& tick);

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Task> tasks_;
    bool closing_ = false;
    std::jthread thread_;
};

}  // namespace fccd
