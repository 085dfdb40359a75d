#include "processing/core/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace fccd {

std::size_t usable_cores() {
    cpu_set_t cores{};
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores))
                                                             : 1;
}

void for_each_parallel(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work) {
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
