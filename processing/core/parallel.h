#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace fccd {

/// The cores that this process may use.
[[nodiscard]] std::size_t usable_cores();

/// Lowers the priority of the calling thread, and of those that it starts.
void give_way_to_storage();

/// Calls `work` once with each number below `count`, from this thread and up to `threads` - 1 others. After
/// the first exception no further call starts, and it is thrown here.
template <typename Work>
void for_each_parallel(std::size_t count, std::size_t threads, const Work& work) {
    std::atomic<std::size_t> next = 0;
    const auto take_turns = [&] {
        try {
            for (std::size_t number = next++; number < count; number = next++) {
                work(number);
            }
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min(threads, count)) {
        others.push_back(std::async(std::launch::async, take_turns));
    }
    take_turns();
    for (std::future<void>& other : others) {
        other.get();
    }
}

}  // namespace fccd
