#pragma once

#include <cstddef>
#include <future>
#include <vector>

namespace fccd::features {

/// Calls `work(0)` on this thread, and the rest each on another. Throws what one threw, once all have ended.
template <typename Work>
void in_parallel(std::size_t count, const Work& work) {
    std::vector<std::future<void>> others;
    for (std::size_t i = 1; i < count; ++i) {
        others.push_back(std::async(std::launch::async, work, i));
    }
    work(std::size_t{0});
    for (std::future<void>& other : others) {
        other.get();
    }
}

}  // namespace fccd::features
